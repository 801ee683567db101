package org.hotverbs.agent;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a program may expect of a socket that blocks. */
class BlockingBehaviourIT {
  /** More than all buffers on the way. */
  static final int LONG = 24 << 20;

  static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  @ParameterizedTest
  @CsvSource({"SOCKET,false", "CHANNEL,false", "SOCKET,true", "CHANNEL,true"})
  void bytesCrossBothWaysAtOnce(Pair.Kind kind, boolean virtual) throws Exception {
    byte[] sent = noise(LONG);
    try (Pair pair = new Pair(kind)) {
      Task.start(
          virtual, () -> pair.server.getInputStream().transferTo(pair.server.getOutputStream()));
      var echo = Task.start(virtual, () -> pair.client.getInputStream().readNBytes(LONG));
      pair.client.getOutputStream().write(sent);
      assertArrayEquals(sent, echo.get());
      for (int i = 0; i < 300; i++) {
        pair.client.getOutputStream().write(i);
        assertEquals(i & 255, pair.client.getInputStream().read());
      }
      pair.assertStillMoved();
    }
  }

  @Test
  void aChannelWritesAllInOneCall() throws Exception {
    byte[] sent = noise(LONG);
    try (Pair pair = new Pair(Pair.Kind.CHANNEL)) {
      var read = Task.start(() -> pair.server.getInputStream().readNBytes(2 * LONG));
      SocketChannel channel = pair.client.getChannel();
      assertEquals(LONG, channel.write(ByteBuffer.wrap(sent)));
      assertEquals(
          LONG,
          channel.write(
              new ByteBuffer[] {
                ByteBuffer.wrap(sent, 0, 5),
                ByteBuffer.allocate(0),
                ByteBuffer.wrap(sent, 5, LONG - 5)
              }));
      assertArrayEquals(ByteBuffer.allocate(2 * LONG).put(sent).put(sent).array(), read.get());
    }
  }

  @ParameterizedTest
  @CsvSource({"SOCKET,false", "CHANNEL,false", "SOCKET,true"})
  void aTimeoutLeavesTheSocketUsable(Pair.Kind kind, boolean virtual) throws Exception {
    try (Pair pair = new Pair(kind)) {
      pair.client.setSoTimeout(50);
      long start = System.nanoTime();
      assertInstanceOf(
          SocketTimeoutException.class,
          Task.start(virtual, () -> pair.client.getInputStream().read()).failure());
      assertTrue(System.nanoTime() - start >= 50_000_000);
      pair.client.setSoTimeout(0);
      var reader = Task.start(virtual, () -> pair.client.getInputStream().read()).asleep();
      pair.server.getOutputStream().write(7);
      assertEquals(7, reader.get());
      pair.assertStillMoved();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aHalfCloseEndsOneDirection(Pair.Kind kind) throws Exception {
    byte[] sent = noise(100_000);
    try (Pair pair = new Pair(kind)) {
      var request = Task.start(() -> pair.server.getInputStream().readAllBytes());
      OutputStream out = pair.client.getOutputStream();
      out.write(sent);
      pair.client.shutdownOutput();
      assertArrayEquals(sent, request.get());
      assertThrows(IOException.class, () -> out.write(1));
      pair.server.getOutputStream().write(9);
      assertEquals(9, pair.client.getInputStream().read());
    }
  }

  @ParameterizedTest
  @CsvSource({"SOCKET,false", "CHANNEL,false", "SOCKET,true", "CHANNEL,true"})
  void shuttingTheInputEndsARead(Pair.Kind kind, boolean virtual) throws Exception {
    try (Pair pair = new Pair(kind)) {
      var reader = Task.start(virtual, () -> pair.client.getInputStream().read()).asleep();
      pair.client.shutdownInput();
      assertEquals(-1, reader.get());
      pair.client.getOutputStream().write(3);
      assertEquals(3, pair.server.getInputStream().read());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 5})
  void aCloseDeliversWhatWasWritten(int linger) throws Exception {
    byte[] sent = noise(30_000);
    try (Pair pair = new Pair(Pair.Kind.SOCKET)) {
      pair.client.setSoLinger(linger > 0, Math.max(0, linger));
      assertEquals(linger, pair.client.getSoLinger());
      pair.client.getOutputStream().write(sent);
      pair.client.close();
      assertArrayEquals(sent, pair.server.getInputStream().readAllBytes());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aLingerOfZeroResets(Pair.Kind kind) throws Exception {
    try (Pair pair = new Pair(kind)) {
      assertEquals(-1, pair.client.getSoLinger());
      var reader = Task.start(() -> pair.server.getInputStream().read()).asleep();
      pair.client.setSoLinger(true, 0);
      pair.client.close();
      assertEquals(
          "Connection reset",
          assertInstanceOf(SocketException.class, reader.failure()).getMessage());
      assertThrows(IOException.class, () -> pair.server.getOutputStream().write(1));
    }
  }

  @Test
  void writesToAClosedPeerFail() throws Exception {
    try (Pair pair = new Pair(Pair.Kind.SOCKET)) {
      pair.server.close();
      assertEquals(-1, pair.client.getInputStream().read());
      // Heartbeats, which never add up to much.
      await()
          .pollInterval(Duration.ofMillis(200))
          .atMost(Duration.ofSeconds(5))
          .untilAsserted(
              () ->
                  assertThrows(
                      SocketException.class, () -> pair.client.getOutputStream().write(1)));
    }
  }

  @Test
  void bothEndsMayWriteAllBeforeTheyRead() throws Exception {
    byte[] sent = noise(1 << 20);
    try (Pair pair = new Pair(Pair.Kind.SOCKET)) {
      pair.client.getOutputStream().write(sent);
      pair.server.getOutputStream().write(sent);
      assertArrayEquals(sent, pair.client.getInputStream().readNBytes(sent.length));
      assertArrayEquals(sent, pair.server.getInputStream().readNBytes(sent.length));
    }
  }

  @ParameterizedTest
  @EnumSource
  void availableCountsWhatHasCome(Pair.Kind kind) throws Exception {
    byte[] sent = noise(20_000);
    try (Pair pair = new Pair(kind)) {
      InputStream in = pair.server.getInputStream();
      assertEquals(0, in.available());
      pair.client.getOutputStream().write(sent, 0, 10);
      await().until(() -> in.available() == 10);
      assertEquals(sent[0], (byte) in.read());
      pair.client.getOutputStream().write(sent, 10, sent.length - 10);
      await().until(() -> in.available() == sent.length - 1);
      assertArrayEquals(Arrays.copyOfRange(sent, 1, sent.length), in.readNBytes(sent.length - 1));
      assertEquals(0, in.available());
      pair.assertStillMoved();
    }
  }

  @Test
  void aSocketSleepsThroughAnInterruptAndKeepsIt() throws Exception {
    try (Pair pair = new Pair(Pair.Kind.SOCKET)) {
      var reader =
          Task.start(() -> pair.client.getInputStream().read() == 4 && Thread.interrupted())
              .asleep();
      reader.thread.interrupt();
      reader.asleep();
      pair.server.getOutputStream().write(4);
      assertTrue(reader.get());
      Thread.currentThread().interrupt();
      pair.client.getOutputStream().write(5);
      assertTrue(Thread.interrupted());
      assertEquals(5, pair.server.getInputStream().read());
      pair.assertStillMoved();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anInterruptClosesAChannel(boolean virtual) throws Exception {
    try (Pair pair = new Pair(Pair.Kind.CHANNEL)) {
      var reader =
          Task.start(virtual, () -> pair.client.getChannel().read(ByteBuffer.allocate(1))).asleep();
      reader.thread.interrupt();
      assertInstanceOf(ClosedByInterruptException.class, reader.failure());
      assertEquals(-1, pair.server.getInputStream().read());
    }
  }

  @ParameterizedTest
  @CsvSource({"SOCKET,false", "CHANNEL,false", "SOCKET,true", "CHANNEL,true"})
  void aCloseEndsAReadAndAWrite(Pair.Kind kind, boolean virtual) throws Exception {
    try (Pair pair = new Pair(kind)) {
      var reader = Task.start(virtual, () -> pair.client.getInputStream().read()).asleep();
      var writer =
          Task.start(
                  virtual,
                  () -> {
                    pair.client.getOutputStream().write(new byte[LONG]);
                    return 0;
                  })
              .asleep();
      pair.client.close();
      Class<? extends IOException> closed =
          kind == Pair.Kind.SOCKET ? SocketException.class : AsynchronousCloseException.class;
      assertInstanceOf(closed, reader.failure());
      assertInstanceOf(closed, writer.failure());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anAcceptTimesOutAndEndsAtAClose(boolean virtual) throws Exception {
    ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    listener.setSoTimeout(20);
    assertThrows(SocketTimeoutException.class, listener::accept);
    listener.setSoTimeout(0);
    var acceptor = Task.start(virtual, listener::accept).asleep();
    listener.close();
    assertInstanceOf(SocketException.class, acceptor.failure());
    assertThrows(
        ConnectException.class,
        () -> new Socket(listener.getInetAddress(), listener.getLocalPort()).close());
  }

  @Test
  void urgentDataKeepsItsPlace() throws Exception {
    try (Pair pair = new Pair(Pair.Kind.SOCKET)) {
      pair.server.setOOBInline(true);
      pair.client.getOutputStream().write(1);
      pair.client.sendUrgentData(2);
      pair.client.getOutputStream().write(3);
      assertArrayEquals(new byte[] {1, 2, 3}, pair.server.getInputStream().readNBytes(3));
    }
  }

  @Test
  void aFileIsTransferredWhole(@TempDir Path folder) throws Exception {
    byte[] sent = noise(LONG + 3);
    try (Pair pair = new Pair(Pair.Kind.CHANNEL);
        FileChannel file = FileChannel.open(Files.write(folder.resolve("file"), sent))) {
      var read = Task.start(() -> pair.server.getInputStream().readNBytes(LONG));
      assertEquals(LONG, file.transferTo(3, Long.MAX_VALUE, pair.client.getChannel()));
      assertArrayEquals(Arrays.copyOfRange(sent, 3, sent.length), read.get());
      pair.assertStillMoved();
    }
  }

  @Test
  void closedSocketsLeaveNoDescriptors() throws Exception {
    new Pair(Pair.Kind.SOCKET).close();
    Set<Path> before = descriptors();
    for (int i = 0; i < 20; i++) {
      new Pair(Pair.Kind.values()[i % 2]).close();
    }
    await().atMost(Duration.ofSeconds(30)).until(() -> descriptors().size() < before.size() + 10);
  }

  private static Set<Path> descriptors() throws IOException {
    try (Stream<Path> all = Files.list(Path.of("/proc/self/fd"))) {
      return all.collect(Collectors.toSet());
    }
  }
}
