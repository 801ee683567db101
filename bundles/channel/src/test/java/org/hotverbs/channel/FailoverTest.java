package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class FailoverTest extends Hosts {
  private static final Duration AT_ONCE = Duration.ofMillis(1);

  /**
   * Pulls out the device under one end, waits until both ends are on another, and plugs it in
   * again.
   */
  private void failOver(int round) {
    awaitWire("shm", client, server);
    DeviceManager host = round % 2 == 0 ? clientHost : serverHost;
    Channel end = round % 2 == 0 ? client : server;
    String device = end.device();
    long before = client.failovers();
    host.remove(device);
    await()
        .pollInterval(AT_ONCE)
        .atMost(SOON)
        .until(() -> client.failovers() > before && !List.of(device, "tcp").contains(end.device()));
    host.add(device, ANY_PORT);
  }

  /** Each is a move to TCP and one back. {@code .ci/long} runs many more. */
  @Test
  @Timeout(value = 20, unit = TimeUnit.MINUTES)
  void failoversLoseAndRepeatNothing() throws Exception {
    int rounds = Integer.getInteger("hotverbs.moves", 400) / 2;
    connect(options().fabric(QUICK_RETURN));
    AtomicBoolean stop = new AtomicBoolean();
    AtomicLong echoed = new AtomicLong();
    CompletableFuture<Void> echo =
        inBackground(
            () -> {
              for (ByteBuffer message; (message = server.receive(SOON)) != null; ) {
                server.send(message, SOON);
              }
            });
    CompletableFuture<Void> traffic =
        inBackground(
            () -> {
              for (long sent = 0; !stop.get() || echoed.get() < sent; ) {
                while (!stop.get() && sent - echoed.get() < 24) {
                  client.send(mixed(sent++), SOON);
                }
                if (echoed.get() < sent) {
                  assertEquals(mixed(echoed.get()), client.receive(SOON));
                  echoed.incrementAndGet();
                }
              }
              client.close();
            });
    for (int round = 0; round < rounds && !traffic.isDone(); round++) {
      long before = echoed.get();
      failOver(round);
      await()
          .pollInterval(AT_ONCE)
          .atMost(SOON)
          .until(() -> echoed.get() > before || traffic.isDone());
    }
    stop.set(true);
    traffic.get();
    echo.get();
    assertTrue(client.failovers() >= rounds);
  }

  @Test
  void readsAndWindowsCarryOn() throws Exception {
    connect(options());
    int length = 8 << 20;
    Window window = client.offer(ByteBuffer.allocateDirect(length).put(message(1, length)).flip());
    client.send(message(0, 0), SOON);
    server.receive(SOON);
    for (int round = 0; round < 4; round++) {
      try (Memory into = servers.domain().allocate(length)) {
        CompletableFuture<Void> read = server.read(window.key(), 0, into, 0, length);
        failOver(round);
        read.get();
        assertEquals(message(1, length), into.buffer());
      }
    }
  }

  @Test
  void aChannelWaitsForItsOnlyDeviceToReturn() throws Exception {
    connect(options().devices("soft1"));
    listener.close();
    serverHost.remove("soft1");
    await().until(() -> client.state() == Channel.State.RESUMING);
    client.send(message(1, 100_000), SOON);
    assertFails(TIMEOUT, "did not resume", () -> client.flush(BRIEFLY));
    serverHost.add("soft1", ANY_PORT);
    assertEquals(message(1, 100_000), server.receive(SOON));
    assertEquals("soft1", server.device());
  }

  @Test
  void withNoWayLeftBothEndsFailAndSayWhy() throws Exception {
    // The listener waits longer, so that the client is the first to give up.
    open(
        options().devices("soft0").silenceTimeout(Duration.ofSeconds(2)),
        options().devices("soft0"));
    connect();
    long failures = Domain.totals().failures();
    client.send(message(1, 5), SOON);
    client.flush(SOON);
    clientHost.remove("soft0");
    assertFails(
        QUEUE_FAILED,
        "no other way was found within 2000 ms: no active device of the client's",
        () -> client.receive(SOON));
    assertEquals(message(1, 5), server.receive(SOON));
    assertFails(QUEUE_FAILED, "soft0", () -> server.receive(SOON));
    assertEquals(failures + 2, Domain.totals().failures());
  }

  @Test
  void aSwapNeedsNoFailover() throws Exception {
    connect(options());
    for (int i = 0; i < 20; i++) {
      client.send(mixed(i), SOON);
      (i % 2 == 0 ? clientHost : serverHost).swap("soft0", "soft");
      assertEquals(mixed(i), server.receive(SOON));
    }
    assertEquals(0, client.failovers());
  }
}
