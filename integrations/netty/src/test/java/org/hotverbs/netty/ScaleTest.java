package org.hotverbs.netty;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.done;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.util.ResourceLeakDetector;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * What must not grow with the number of connections. The server has a JVM of its own, as each end
 * takes a descriptor. Full size is {@code -Dhotverbs.netty.connections=10000
 * -Dhotverbs.netty.churn=100000}.
 */
@Timeout(value = 20, unit = TimeUnit.MINUTES)
@SuppressWarnings("FutureReturnValueIgnored")
class ScaleTest {
  @RegisterExtension static final Rig RIG = new Rig();

  private static final int CONNECTIONS = Integer.getInteger("hotverbs.netty.connections", 300);
  private static final int CHURN = Integer.getInteger("hotverbs.netty.churn", 1000);
  private static final int BATCH = 100;

  /** For pools, caches and tables, which grow to a bound. */
  private static final long SLACK_BYTES = 4 << 20;

  /** With Netty's own objects, and the buffers that an exchange leaves until the next sweep. */
  private static final long BYTES_PER_CONNECTION = 32 << 10;

  private ServerProcess server;
  private Bootstrap client;

  @BeforeEach
  void start() throws IOException {
    // A stack trace for each buffer would be most of the work. The rig still counts their bytes.
    ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.SIMPLE);
    server = new ServerProcess();
    client = RIG.client(RIG.group(LoopKind.NIO, 2)).channel(HotverbsSocketChannel.class);
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @Test
  void manyConnectionsTakeTheThreadsOfAFewAndLeaveNothingBehind() throws Exception {
    List<Peer> few = open(10);
    // Some threads start only with the first failure or close.
    close(open(BATCH));
    List<Usage> before = report("10 open");

    List<Peer> many = new ArrayList<>();
    while (many.size() < CONNECTIONS) {
      many.addAll(open(Math.min(BATCH, CONNECTIONS - many.size())));
    }
    exchange(many);
    assertWithin(before, CONNECTIONS, CONNECTIONS + " more open");
    close(many);
    many.clear();
    assertWithin(before, 0, "these closed");

    for (int done = 0; done < CHURN; done += BATCH) {
      close(open(BATCH));
      if (done == CHURN / 2 / BATCH * BATCH) {
        report(done + BATCH + " opened and closed");
      }
    }
    assertWithin(before, 0, CHURN + " opened and closed");

    exchange(few);
    assertEquals(0, server.stop());
    for (Peer peer : few) {
      peer.awaitClosed();
      assertEquals(List.of(), peer.failures);
    }
  }

  private List<Peer> open(int count) {
    List<ChannelFuture> attempts =
        Stream.generate(() -> client.connect(server.address)).limit(count).toList();
    List<Peer> peers = attempts.stream().map(Rig::connected).toList();
    exchange(peers);
    return peers;
  }

  private static void exchange(List<Peer> peers) {
    peers.forEach(peer -> peer.send(bytes(64)));
    peers.forEach(peer -> assertArrayEquals(bytes(64), peer.take(64)));
  }

  private static void close(List<Peer> peers) {
    peers.stream().map(peer -> peer.channel().close()).toList().forEach(Rig::done);
  }

  private List<Usage> report(String moment) throws IOException {
    List<Usage> both = List.of(Usage.now(), server.usage());
    System.out.println(moment + ": client " + both.get(0) + ", server " + both.get(1));
    return both;
  }

  private void assertWithin(List<Usage> before, int connections, String moment) throws IOException {
    await()
        .pollDelay(Duration.ZERO)
        .atMost(30, SECONDS)
        .untilAsserted(
            () -> {
              assertWithin(before.get(0), Usage.now(), connections);
              assertWithin(before.get(1), server.usage(), connections);
            });
    report(moment);
  }

  private static void assertWithin(Usage before, Usage now, int connections) {
    String both = "before: " + before + ", now: " + now;
    assertTrue(now.threads() <= before.threads() + 2, both); // Idle workers come and go.
    assertTrue(now.descriptors() <= before.descriptors() + connections + 10, both);
    assertTrue(now.directBytes() <= before.directBytes() + SLACK_BYTES, both);
    assertTrue(
        now.heapBytes() <= before.heapBytes() + SLACK_BYTES + connections * BYTES_PER_CONNECTION,
        both);
  }
}
