package org.hotverbs.agent;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.awaitility.Awaitility.await;
import static org.hotverbs.agent.BlockingBehaviourIT.LONG;
import static org.hotverbs.agent.BlockingBehaviourIT.noise;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a program may expect of selectors and asynchronous channels. */
class ReadinessBehaviourIT {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  private Selector selector;

  @BeforeEach
  void open() throws IOException {
    selector = Selector.open();
  }

  @AfterEach
  void close() throws IOException {
    selector.close();
  }

  private SelectionKey watch(Socket socket, int interest) throws IOException {
    return socket.getChannel().configureBlocking(false).register(selector, interest);
  }

  /** Returns the operations that are ready. With 0 there is no time limit. */
  private int select(long millis) throws IOException {
    AtomicInteger ready = new AtomicInteger();
    selector.select(key -> ready.addAndGet(key.readyOps()), millis);
    return ready.get();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChannelIsReadableUntilAllIsRead(boolean virtual) throws Exception {
    try (Pair pair = new Pair(Pair.Kind.CHANNEL)) {
      SelectionKey key = watch(pair.server, OP_READ);
      SocketChannel server = pair.server.getChannel();
      assertEquals(0, server.read(ByteBuffer.allocate(1)));
      long start = System.nanoTime();
      assertEquals(0, select(30));
      assertTrue(System.nanoTime() - start >= 30_000_000);

      var selecting = Task.start(virtual, () -> select(0)).asleep();
      pair.client.getOutputStream().write(new byte[] {1, 2, 3, 4});
      assertEquals(OP_READ, selecting.get());
      assertEquals(OP_READ, select(0));
      assertEquals(1, server.read(ByteBuffer.allocateDirect(1)));
      assertEquals(OP_READ, select(0));
      key.interestOps(0);
      assertEquals(0, select(20));
      key.interestOps(OP_READ | OP_WRITE);
      assertEquals(OP_READ | OP_WRITE, select(0));
      key.interestOps(OP_READ);
      ByteBuffer[] parts = {ByteBuffer.allocate(1), ByteBuffer.allocate(5)};
      assertEquals(3, server.read(parts));
      assertEquals(4, parts[1].get(1));
      assertEquals(0, select(20));
      pair.assertStillMoved();

      pair.client.close();
      assertEquals(OP_READ, select(0));
      await().until(() -> server.read(ByteBuffer.allocate(1)) == -1);
      assertEquals(OP_READ, select(0));
    }
  }

  @Test
  void aFullChannelIsWritableOnceThePeerReads(@TempDir Path folder) throws Exception {
    byte[] sent = noise(LONG);
    try (Pair pair = new Pair(Pair.Kind.CHANNEL);
        FileChannel file = FileChannel.open(Files.write(folder.resolve("file"), sent))) {
      watch(pair.client, OP_WRITE);
      long position = 0;
      while (select(200) == OP_WRITE) {
        position += pair.client.getChannel().write(ByteBuffer.wrap(sent, (int) position, 100_000));
      }
      assertTrue(position > 0);
      var read = Task.start(() -> pair.server.getInputStream().readNBytes(LONG));
      while (position < LONG) {
        assertEquals(OP_WRITE, select(0));
        position += file.transferTo(position, LONG, pair.client.getChannel());
      }
      assertArrayEquals(sent, read.get());
      pair.assertStillMoved();
    }
  }

  @Test
  void aWakeUpAnInterruptAndOtherChannelsStillEndASelect() throws Exception {
    Pipe pipe = Pipe.open();
    try (Pair pair = new Pair(Pair.Kind.CHANNEL);
        var source = pipe.source();
        var sink = pipe.sink()) {
      watch(pair.client, OP_READ);
      var woken = Task.start(() -> select(0)).asleep();
      selector.wakeup();
      assertEquals(0, woken.get());
      var interrupted = Task.start(() -> select(0)).asleep();
      interrupted.thread.interrupt();
      assertEquals(0, interrupted.get());
      source.configureBlocking(false).register(selector, OP_READ);
      var other = Task.start(() -> select(0)).asleep();
      sink.write(ByteBuffer.allocate(1));
      assertEquals(OP_READ, other.get());
    }
  }

  /** Kafka's acceptor, for one, fails on a null. */
  @Test
  void aSelectorPromisesOnlyTheProgramsOwnConnections() throws Exception {
    try (var listener = ServerSocketChannel.open().bind(ANY_PORT);
        var client = SocketChannel.open()) {
      listener.configureBlocking(false).register(selector, OP_ACCEPT);
      assertEquals(0, select(1));
      client.connect(listener.getLocalAddress());
      assertEquals(OP_ACCEPT, select(0));
      assertEquals(OP_ACCEPT, select(0));
      try (SocketChannel server = listener.accept()) {
        var selecting = Task.start(() -> select(0));
        client.write(ByteBuffer.allocate(1));
        assertEquals(1, server.read(ByteBuffer.allocate(1)));
        Pair.awaitMove(client.socket().getLocalPort());
        selector.wakeup();
        assertEquals(0, selecting.get());
        assertNull(listener.accept());
      }
    }
  }

  /** The JDK's HTTP server, for one, follows the promise with a read that blocks. */
  @Test
  void aSelectorPromisesOnlyTheProgramsOwnBytes() throws Exception {
    try (var listener = ServerSocketChannel.open().bind(ANY_PORT)) {
      listener.configureBlocking(false).register(selector, OP_ACCEPT);
      var server =
          Task.start(
              () -> {
                for (int ended = 0; ended < 10; selector.selectedKeys().clear()) {
                  selector.select();
                  for (SelectionKey key : selector.selectedKeys()) {
                    if (key.isAcceptable()) {
                      listener.accept().configureBlocking(false).register(selector, OP_READ);
                      continue;
                    }
                    int bytes = ((SocketChannel) key.channel()).read(ByteBuffer.allocate(8));
                    assertNotEquals(0, bytes);
                    if (bytes < 0) {
                      key.channel().close();
                      ended++;
                    }
                  }
                }
                return true;
              });
      for (int i = 0; i < 10; i++) {
        try (var client = SocketChannel.open(listener.getLocalAddress())) {
          client.write(ByteBuffer.allocate(1));
          Pair.awaitMove(client.socket().getLocalPort());
          client.write(ByteBuffer.allocate(20));
        }
      }
      assertTrue(server.get());
    }
  }

  @Test
  void aChannelMayBeRegisteredBeforeItConnects() throws Exception {
    try (var listener = ServerSocketChannel.open().bind(ANY_PORT);
        var client = SocketChannel.open()) {
      client.configureBlocking(false).register(selector, OP_READ);
      selector.selectNow(key -> {});
      client.connect(listener.getLocalAddress());
      try (SocketChannel server = listener.accept()) {
        Task.start(listener::accept);
        await().until(client::finishConnect);
        client.write(ByteBuffer.allocate(1));
        server.read(ByteBuffer.allocate(1));
        Pair.awaitMove(client.socket().getLocalPort());
        server.write(ByteBuffer.allocate(1));
        assertEquals(OP_READ, select(0));
        assertEquals(1, client.read(ByteBuffer.allocate(2)));
      }
    }
  }

  @Test
  void aRefusalIsTold() throws Exception {
    SocketAddress nobody;
    try (var listener = ServerSocketChannel.open().bind(ANY_PORT)) {
      nobody = listener.getLocalAddress();
    }
    try (var client = SocketChannel.open()) {
      client.configureBlocking(false).register(selector, OP_CONNECT);
      assertThrows(
          ConnectException.class,
          () -> {
            client.connect(nobody);
            assertEquals(OP_CONNECT, select(0));
            client.finishConnect();
          });
    }
  }

  @Test
  void asynchronousChannelsCompleteTheirCalls() throws Exception {
    byte[] sent = noise(LONG);
    try (var listener = AsynchronousServerSocketChannel.open().bind(ANY_PORT);
        var client = AsynchronousSocketChannel.open()) {
      client.connect(listener.getLocalAddress()).get();
      AsynchronousSocketChannel server = listener.accept().get();
      var stray = listener.accept();
      var first = server.read(ByteBuffer.allocate(1));
      client.write(ByteBuffer.allocate(1)).get();
      assertEquals(1, first.get());
      int port = ((InetSocketAddress) client.getLocalAddress()).getPort();
      Pair.awaitMove(port);

      var pending = client.read(ByteBuffer.allocate(1));
      var writer =
          Task.start(
              () -> {
                for (ByteBuffer from = ByteBuffer.wrap(sent); from.hasRemaining(); ) {
                  client.write(from).get();
                }
                return 0;
              });
      ByteBuffer into = ByteBuffer.allocate(LONG);
      while (into.hasRemaining()) {
        assertTrue(server.read(into).get() > 0);
      }
      writer.get();
      assertArrayEquals(sent, into.array());
      assertEquals(Wires.MOVES ? 2 : 0, Wires.movedEnds(port));
      server.write(ByteBuffer.allocate(1)).get();
      assertEquals(1, pending.get());

      var cut = server.read(ByteBuffer.allocate(1));
      var ended = client.read(ByteBuffer.allocate(1));
      server.close();
      assertInstanceOf(
          AsynchronousCloseException.class,
          assertThrows(ExecutionException.class, cut::get).getCause());
      assertEquals(-1, ended.get());
      assertFalse(stray.isDone());
    }
  }
}
