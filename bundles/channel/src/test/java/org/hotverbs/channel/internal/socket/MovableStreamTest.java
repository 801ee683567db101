package org.hotverbs.channel.internal.socket;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.wire.Reason;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Two streams on a loopback connection, which one thread drives while their moves run on others.
 */
class MovableStreamTest {
  private static final int STAYS = Integer.getInteger("hotverbs.moves", 300) / 6;
  private static final Duration PATIENCE = Duration.ofSeconds(60).plusMillis(200L * STAYS);
  private static final StreamOptions OPTIONS = warmingUpFor(0);

  /** Its length is a prime, so that no loss or repeat goes unseen. */
  private static final byte[] PATTERN = new byte[1_000_003];

  static {
    new Random(1).nextBytes(PATTERN);
  }

  private DeviceManager manager;
  private ServerSocketChannel port;
  private End client;
  private End server;

  private final class End implements SocketStream.Owner {
    final Domain domain = Domain.open(manager);
    final ByteBuffer input = ByteBuffer.allocate(200_000);
    MovableStream stream;
    long written;
    long read;
    boolean ended;
    int refusalsLeft;

    void write(int bytes) throws IOException {
      int at = (int) (written % PATTERN.length);
      written += stream.write(ByteBuffer.wrap(PATTERN, at, Math.min(bytes, PATTERN.length - at)));
    }

    void read(int bytes) throws IOException {
      domain.progress();
      stream.socketReadable();
      int at = (int) (read % PATTERN.length);
      int count = stream.read(input.clear().limit(Math.min(bytes, PATTERN.length - at)));
      ended = count < 0;
      assertEquals(
          -1,
          input.flip().mismatch(ByteBuffer.wrap(PATTERN, at, input.remaining())),
          () -> "at " + read);
      read += Math.max(0, count);
    }

    @Override
    public Domain domain() {
      return domain;
    }

    @Override
    public Rdma rdma() {
      return manager;
    }

    @Override
    public void readable() {}

    @Override
    public void writable() {}

    @Override
    public boolean gainsFromMove() {
      return refusalsLeft-- <= 0;
    }
  }

  @BeforeEach
  void connect() throws IOException {
    manager = DeviceManager.open(Settings.of(Map.of(Settings.SYSFS, "/nonexistent")));
    port =
        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    client = new End();
    server = new End();
    SocketChannel near = SocketChannel.open(port.getLocalAddress());
    SocketChannel far = port.accept();
    for (SelectableChannel socket : List.of(near, far, port)) {
      socket.configureBlocking(false);
    }
    client.stream = (MovableStream) SocketStream.connected(near, OPTIONS, client).join();
    server.stream = (MovableStream) SocketStream.accepted(far, OPTIONS).join();
    server.stream.setOwner(server);
  }

  @AfterEach
  void close() throws IOException {
    client.stream.close();
    server.stream.close();
    port.close();
    manager.close();
  }

  private static StreamOptions warmingUpFor(int millis) {
    return new StreamOptions(
        FabricOptions.UNSET,
        List.of(),
        false,
        false,
        null,
        true,
        30_000,
        2_000,
        30_000,
        256 << 10,
        millis);
  }

  private void acceptSideConnection() throws IOException {
    SocketChannel side = port.accept();
    if (side != null) {
      side.configureBlocking(false);
      assertNull(SocketStream.accepted(side, OPTIONS).join());
    }
  }

  private static int size(Random random) {
    return 1 + random.nextInt(random.nextInt(4) == 0 ? 200_000 : 2_000);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void movesAndReturnsAtRandomPointsLoseNothing(int seed) {
    Random random = new Random(seed);
    assertTimeoutPreemptively(
        PATIENCE,
        () -> {
          CompletableFuture<Optional<Reason>> move = client.stream.move();
          long cutAt = System.nanoTime() + PATIENCE.toNanos();
          for (int stays = 0; stays < STAYS; ) {
            acceptSideConnection();
            End end = random.nextBoolean() ? client : server;
            // In some runs one direction is silent, so that its header has to wait.
            if (random.nextBoolean() && (seed % 3 != 0 || end == client)) {
              end.write(size(random));
            } else {
              end.read(size(random));
            }

            if (move.isDone() ? random.nextInt(100) == 0 : System.nanoTime() - cutAt > 0) {
              // Every other move is cut short, somewhere in the few milliseconds that it takes.
              cutAt =
                  System.nanoTime()
                      + (random.nextBoolean() ? random.nextInt(6_000_000) : PATIENCE.toNanos());
              stays += end.stream.device().isPresent() ? 1 : 0;
              end.stream.setOwner(end);
            }
            move = move.isDone() && client.stream.waitsForSocket() ? client.stream.move() : move;
          }
          // The last stay ends in a half-close, with bytes under way.
          while (client.stream.device().isEmpty()) {
            acceptSideConnection();
            client.read(200_000);
            server.read(200_000);
            move = move.isDone() ? client.stream.move() : move;
          }
          client.write(200_000);
          server.write(200_000);
          for (End end : seed % 2 == 0 ? List.of(client, server) : List.of(server, client)) {
            end.stream.shutdownOutput();
          }
          while (!client.ended || !server.ended) {
            client.read(size(random));
            server.read(size(random));
          }
        });
    assertEquals(client.written, server.read);
    assertEquals(server.written, client.read);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aShortWriteInTheMiddleOfAMoveArrivesWithNoFurtherCallOfItsWriter(boolean givenUp) {
    assertTimeoutPreemptively(
        PATIENCE,
        () -> {
          for (int caught = 0; caught < 3; ) {
            CompletableFuture<Optional<Reason>> move = client.stream.move();
            while (!move.isDone()) {
              acceptSideConnection();
              MovableStream writer = server.stream;
              synchronized (writer) {
                if (server.written == client.read
                    && !server.stream.waitsForSocket()
                    && server.stream.device().isEmpty()) {
                  server.write(100);
                  assertEquals(client.read + 100, server.written);
                  caught++;
                  if (givenUp) {
                    server.stream.setOwner(server);
                  }
                }
              }
            }
            while (client.read < server.written) {
              client.read(1000);
            }
            client.stream.setOwner(client);
            server.stream.setOwner(server);
            // Each end has to read the other's header before it can leave again.
            client.write(1);
            server.write(1);
            while (client.read < server.written || server.read < client.written) {
              client.read(1000);
              server.read(1000);
            }
          }
        });
  }

  @Test
  void aStreamStaysOnTcpUntilItsCodeHasBeenWarmedUp() throws Exception {
    client.stream.setOptions(warmingUpFor(300));
    server.stream.setOptions(warmingUpFor(300));
    assertEquals(TcpCause.MOVING, tryToMove().orElseThrow().cause());
    assertTrue(client.stream.status().reason().contains("compiled"));

    await().atMost(PATIENCE).until(() -> tryToMove().isEmpty());
    assertEquals(Optional.of("soft0"), client.stream.device());
  }

  @Test
  void aBusyStreamMovesOnlyOnceItsOwnerAgrees() {
    client.refusalsLeft = 2;
    assertTimeoutPreemptively(
        PATIENCE,
        () -> {
          while (client.stream.device().isEmpty()) {
            acceptSideConnection();
            client.write(50_000);
            server.read(200_000);
            client.read(200_000);
          }
        });
    assertTrue(client.refusalsLeft < 0);
  }

  private Optional<Reason> tryToMove() throws IOException {
    CompletableFuture<Optional<Reason>> move = client.stream.move();
    while (!move.isDone()) {
      acceptSideConnection();
      client.write(100);
      server.read(200_000);
      client.read(200_000);
    }
    return move.join();
  }

  @Test
  void aRehearsalRunsOnTheDeviceAndLeavesNothingOpen() throws Exception {
    List<?> before = manager.resources();
    BufferPoolMXBean direct =
        ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .filter(pool -> pool.getName().equals("direct"))
            .findFirst()
            .orElseThrow();
    long used = direct.getMemoryUsed();
    try (Rehearsal rehearsal = new Rehearsal(manager, OPTIONS)) {
      for (int i = 0; i < 20; i++) {
        long packets = manager.device("soft0").counters(1).get("shm_received_packets");
        rehearsal.play();
        assertTrue(manager.device("soft0").counters(1).get("shm_received_packets") > packets);
        assertTrue(direct.getMemoryUsed() - used < 40 << 20);
      }
    }
    assertEquals(before, manager.resources());
  }

  @Test
  void aStrangerThatNamesTheConnectionGetsNoByteAndDisturbsNothing() throws Exception {
    int victim = client.stream.local.getPort();
    SocketChannel side = SocketChannel.open().setOption(StandardSocketOptions.SO_REUSEADDR, true);
    side.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), SidePorts.of(victim, 0)))
        .connect(port.getLocalAddress());
    side.write(Opening.CLAIM.with(3).putChar((char) victim).put((byte) 0).flip());
    acceptSideConnection();
    side.socket().getInputStream().readNBytes(Opening.LENGTH);
    SideConnection.awaitAgreement(side, PATIENCE);
    Excursion stranger =
        new Excursion(client.stream.options(), true, client, side, client.stream::channelEnded);
    stranger.awaitDevice();
    Channel channel = stranger.channel();
    assertEquals(
        64 << 10, channel.maxMessageBytes(), "or a client could make the server allocate more");

    channel.send(ByteBuffer.allocate(Long.BYTES), PATIENCE);
    assertEquals(StreamInput.MARKER_BYTES, channel.receive(PATIENCE).remaining());
    channel.send(ByteBuffer.allocate(1000), PATIENCE);
    client.write(1000);
    server.write(1000);

    assertNull(channel.receive(PATIENCE));
    while (client.read < 1000 || server.read < 1000) {
      client.read(5000);
      server.read(5000);
    }
    assertEquals(1000, server.read);
    assertEquals(Optional.empty(), server.stream.device());
  }
}
