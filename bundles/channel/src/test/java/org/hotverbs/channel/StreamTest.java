package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class StreamTest extends Hosts {
  private static ByteBuffer readFully(ChannelStream from, int length) throws IOException {
    ByteBuffer into = ByteBuffer.allocate(length);
    while (into.hasRemaining()) {
      assertTrue(from.read(into) > 0);
    }
    return into.flip();
  }

  @Test
  void theJdksStreamsCarryBytesBothWaysAtOnce() throws Exception {
    connect(options());
    ChannelStream near = client.stream(SOON);
    ChannelStream far = server.stream(SOON);
    byte[] bytes = message(1, 3 << 20).array();
    CompletableFuture<Void> echo =
        inBackground(
            () -> {
              try (OutputStream out = Channels.newOutputStream(far)) {
                Channels.newInputStream(far).transferTo(out);
              }
            });
    CompletableFuture<Void> writer =
        inBackground(
            () -> {
              OutputStream out = Channels.newOutputStream(near);
              out.write(bytes[0]);
              out.write(bytes, 1, bytes.length - 1);
              client.shutdownOutput();
            });
    try (InputStream in = Channels.newInputStream(near)) {
      assertArrayEquals(bytes, in.readAllBytes());
      assertEquals(-1, in.read());
    }
    writer.get();
    echo.get();
    assertEquals(Channel.State.CLOSED, client.state());
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 50_000})
  void theRestOfAMessageIsTheNextMessage(int length) throws Exception {
    connect(options());
    ByteBuffer whole = message(1, length);
    client.send(whole.duplicate(), SOON);
    assertEquals(whole.slice(0, 30), readFully(server.stream(SOON), 30));
    assertEquals(length - 30, server.nextLength());
    assertEquals(whole.slice(30, length - 30), server.receive(SOON));

    client.send(whole.duplicate(), SOON);
    readFully(server.stream(SOON), 7);
    assertEquals(whole.slice(7, length - 7), server.borrow());
    server.release();
  }

  @Test
  void gathersAndScattersAcrossTheBoundsOfMessages() throws Exception {
    connect(options());
    ByteBuffer all = message(1, 20_000);
    ByteBuffer[] parts = {
      message(2, 9), all.slice(0, 5), ByteBuffer.allocate(0), all.slice(5, 19_995), message(3, 9)
    };
    assertEquals(20_000, client.stream(SOON).write(parts, 1, 3));
    assertEquals(List.of(9, 0, 0, 0, 9), Stream.of(parts).map(ByteBuffer::remaining).toList());
    client.close();

    ByteBuffer got = ByteBuffer.allocateDirect(20_010);
    ByteBuffer[] into = {got.slice(0, 0), got.slice(0, 9000), got.slice(9000, 11_010)};
    assertEquals(20_000, server.stream(SOON).read(into));
    assertEquals(all, got.limit(20_000));
    assertEquals(-1, server.stream(SOON).read(into));
  }

  @Test
  void aWriteIsCutToThePeersLongestMessage() throws Exception {
    connect(options().maxMessageBytes(100));
    client.stream(SOON).write(message(1, 1050));
    assertEquals(100, server.nextLength(SOON));
    assertEquals(message(1, 1050), readFully(server.stream(SOON), 1050));
  }

  @Test
  void aTimeoutSaysHowMuchWasSentAndLeavesTheStreamUsable() throws Exception {
    connect(options());
    ChannelStream hasty = client.stream(BRIEFLY);
    assertThrows(SocketTimeoutException.class, () -> hasty.read(ByteBuffer.allocate(1)));
    ByteBuffer bytes = message(1, 2 << 20);
    SocketTimeoutException late =
        assertThrows(SocketTimeoutException.class, () -> hasty.write(bytes));
    assertInstanceOf(RdmaException.class, late.getCause());
    assertTrue(late.bytesTransferred > 0);
    assertEquals(bytes.position(), late.bytesTransferred);

    CompletableFuture<Void> rest = inBackground(() -> client.stream(SOON).write(bytes));
    assertEquals(message(1, 2 << 20), readFully(server.stream(SOON), 2 << 20));
    rest.get();
  }

  @Test
  void emptyMessagesNeitherEndAReadNorPutItsTimeoutOff() throws Exception {
    connect(options());
    AtomicBoolean flooding = new AtomicBoolean(true);
    CompletableFuture<Void> flood =
        inBackground(
            () -> {
              while (flooding.get()) {
                client.send(ByteBuffer.allocate(0), SOON);
              }
              client.send(message(1, 3), SOON);
            });
    ByteBuffer into = ByteBuffer.allocate(3);
    assertEquals(0, server.nextLength(SOON));
    assertEquals(0, server.nonBlockingStream().read(into));
    assertThrows(SocketTimeoutException.class, () -> server.stream(BRIEFLY).read(into));
    flooding.set(false);
    assertEquals(message(1, 3), readFully(server.stream(SOON), 3));
    flood.get();
  }

  @Test
  void anInterruptEndsAReadAndLeavesTheStreamOpen() throws Exception {
    connect(options());
    ChannelStream stream = server.stream(SOON);
    Thread.currentThread().interrupt();
    assertThrows(InterruptedIOException.class, () -> stream.read(ByteBuffer.allocate(1)));
    assertTrue(Thread.interrupted());
    client.send(message(1, 3), SOON);
    assertEquals(message(1, 3), readFully(stream, 3));
  }

  @Test
  void aFailureComesAfterTheBytesBeforeItAndKeepsItsCause() throws Exception {
    connect(options());
    client.stream(SOON).write(message(1, 100));
    client.flush(SOON);
    client.abort("out of paper");
    await().until(() -> server.state() == Channel.State.FAILED);
    ChannelStream stream = server.stream(SOON);
    assertEquals(100, stream.read(new ByteBuffer[] {ByteBuffer.allocate(100), message(2, 1)}));
    for (Work call :
        List.<Work>of(() -> stream.read(message(2, 1)), () -> stream.write(message(2, 1)))) {
      IOException failure = assertThrows(IOException.class, call::run);
      assertTrue(failure.getMessage().contains("out of paper"), failure::toString);
      assertInstanceOf(RdmaException.class, failure.getCause());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClosedStreamDeliversWhatItTookAndRefusesCalls(boolean blocks) throws Exception {
    connect(options());
    ChannelStream stream = blocks ? client.stream(SOON) : client.nonBlockingStream();
    assertEquals(100, stream.write(message(1, 100)));
    stream.close();
    stream.close();
    assertFalse(stream.isOpen());
    assertThrows(ClosedChannelException.class, () -> stream.read(ByteBuffer.allocate(1)));
    assertThrows(ClosedChannelException.class, () -> stream.write(ByteBuffer.allocate(1)));
    assertArrayEquals(
        message(1, 100).array(), Channels.newInputStream(server.stream(SOON)).readAllBytes());
  }

  @Test
  void aReadOnlyBufferIsRefusedBeforeAnythingIsTaken() throws Exception {
    connect(options());
    client.send(message(1, 10), SOON);
    ByteBuffer[] parts = {ByteBuffer.allocate(5), ByteBuffer.allocate(5).asReadOnlyBuffer()};
    assertThrows(IllegalArgumentException.class, () -> server.stream(SOON).read(parts));
    assertEquals(message(1, 10), server.receive(SOON));
  }

  @Test
  void aStreamThatDoesNotBlockMovesWhatItCanAndItsHandlerHearsWhenToGoOn() throws Exception {
    connect(options());
    ChannelStream out = client.nonBlockingStream();
    assertEquals(0, out.read(ByteBuffer.allocate(1)));
    ByteBuffer bytes = message(1, 2 << 20);
    int taken = out.write(bytes);
    assertTrue(taken > 0 && bytes.hasRemaining());
    assertEquals(taken, bytes.position());

    client.setHandler(
        new ChannelHandler() {
          @Override
          public void readable(Channel channel) {}

          @Override
          public void writable(Channel channel) {
            assertDoesNotThrow(() -> out.write(bytes));
          }
        });
    CompletableFuture<Void> reader =
        inBackground(
            () -> assertEquals(message(1, 2 << 20), readFully(server.stream(SOON), 2 << 20)));
    while (bytes.hasRemaining()) {
      assertTrue(clients.domain().progress(SOON) > 0);
    }
    reader.get();
  }

  /** Writes 64 KiB, and returns the longest of the messages that they came in. */
  private int longestPieceOfAWrite() throws Exception {
    client.stream(SOON).write(message(1, 64 << 10));
    ByteBuffer into = ByteBuffer.allocate(64 << 10);
    int longest = 0;
    while (into.hasRemaining()) {
      longest = Math.max(longest, server.receive(into, SOON));
    }
    assertEquals(message(1, 64 << 10), into.flip());
    return longest;
  }

  @Test
  void longWritesOnOneHostBecomeLargeMessages() throws Exception {
    connect(options());
    awaitLargeWrites();
  }

  private void awaitLargeWrites() {
    assumeFalse(
        "libfabric".equals(client.status().wire()), "on a NIC, streams send only small messages");
    await().until(() -> longestPieceOfAWrite() == 64 << 10);
  }

  /** Writes large messages until some have to stay at the sender, and returns their bytes. */
  private int writeUntilFull() throws Exception {
    awaitLargeWrites();
    // Each end stages 512 KiB. On TCP, an end whose path has grown takes less until it is empty.
    try {
      return client.stream(Duration.ofSeconds(2)).write(message(2, 15 << 16));
    } catch (SocketTimeoutException full) {
      return full.bytesTransferred;
    }
  }

  @Test
  void aCloseWaitsForAsLongAsThePeerGoesOnReading() throws Exception {
    connect(options().timeout(Duration.ofSeconds(2)).connectTimeout(SOON));
    int length = writeUntilFull();
    CompletableFuture<Void> closed = inBackground(client.stream(SOON)::close);
    ChannelStream far = server.stream(SOON);
    ByteBuffer got = ByteBuffer.allocate(length);
    await()
        .pollInterval(Duration.ofMillis(400))
        .atMost(Duration.ofSeconds(30))
        .until(() -> got.put(readFully(far, 64 << 10)).position() >= Math.min(length, 8 << 16));
    closed.get();
    assertEquals(message(2, length), got.put(readFully(far, got.remaining())).flip());
    assertEquals(-1, far.read(ByteBuffer.allocate(1)));
  }

  @Test
  void aCloseGivesUpOnAPeerThatWritesAndNeverReads() throws Exception {
    connect(options().timeout(Duration.ofSeconds(2)).connectTimeout(SOON));
    writeUntilFull();
    CompletableFuture<Void> writer =
        inBackground(
            () ->
                assertThrows(
                    IOException.class,
                    () -> {
                      while (true) {
                        server.stream(SOON).write(message(3, 1000));
                      }
                    }));
    IOException doubt = assertThrows(IOException.class, client.stream(SOON)::close);
    assertTrue(doubt.getMessage().contains("may not have arrived"), doubt::toString);
    writer.get();
  }

  @Test
  void aCloseDoesNotHoldUpAPeerThatWritesBeforeItReads() throws Exception {
    connect(options());
    int length = writeUntilFull();
    CompletableFuture<Void> closed = inBackground(client.stream(SOON)::close);
    ChannelStream far = server.stream(SOON);
    far.write(message(3, 4 << 20));
    assertEquals(message(2, length), readFully(far, length));
    closed.get();
  }

  @Test
  void aPeerThatGivesLittleCreditGetsOnlySmallMessages() throws Exception {
    connect(options().creditBytes(128 << 10));
    for (int i = 0; i < 200; i++) {
      assertEquals(Channel.MAX_EAGER_BYTES, longestPieceOfAWrite());
    }
  }

  @Test
  void aStreamDoesNotWaitForABudgetThatUnreadMessagesFill() throws Exception {
    open(options(), options());
    listener = servers.listen(0);
    try (Domain small = Domain.open(clientHost, 1 << 20)) {
      Endpoint endpoint = small.createEndpoint(options().build());
      Channel unread = endpoint.connect(listener.address());
      listener.accept(SOON);
      // The peer reads 2 MiB ahead at most, so the last of these stay.
      for (int i = 0; i < 4; i++) {
        unread.send(message(i, 1 << 20), SOON);
      }
      client = endpoint.connect(listener.address());
      server = listener.accept(SOON);
      for (int i = 0; i < 20; i++) {
        assertEquals(Channel.MAX_EAGER_BYTES, longestPieceOfAWrite());
      }
      unread.abort("the test is over");
    }
  }

  @Test
  void bytesStayInOrderThroughAFailover() throws Exception {
    open(options(), options());
    makeBreakable();
    connect();
    CompletableFuture<Void> writer =
        inBackground(() -> client.stream(SOON).write(message(1, 2 << 20)));
    ByteBuffer first = readFully(server.stream(SOON), 100_001);
    breakLink(serverHost, server);
    ByteBuffer rest = readFully(server.stream(SOON), (2 << 20) - 100_001);
    assertEquals(message(1, 2 << 20), ByteBuffer.allocate(2 << 20).put(first).put(rest).flip());
    writer.get();
    await().until(() -> server.failovers() > 0);
  }
}
