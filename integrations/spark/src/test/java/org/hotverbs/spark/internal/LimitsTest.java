package org.hotverbs.spark.internal;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class LimitsTest extends ClusterTestBase {
  private static final int PEERS = Integer.getInteger("hotverbs.spark.peers", 100);
  private static final int MIB = 1 << 20;
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  /** Two executors stand for each other's many peers, so each fetches from and serves that many. */
  @Test
  @Timeout(600)
  void threadsAndLockedMemoryDoNotGrowWithThePeers() {
    String[] settings = {"threads", "4", "connectTimeout", "60s"};
    List<Cluster.Executor> pair =
        List.of(cluster.start("a", settings), cluster.start("b", settings));
    List<String> ids = cluster.write(1000, 2 * MIB);
    exchange(pair, 10, ids);
    long heapWithTen = heap();

    long locked = exchange(pair, PEERS, ids);

    long threads =
        Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("hotverbs-(?!spark-fallback).*"))
                .count()
            / 2;
    System.out.printf(
        "an executor with %d peers each way: %d threads, %d MiB locked, %d KiB of heap for a peer%n",
        PEERS, threads, locked / MIB, (heap() - heapWithTen) / 2 / (PEERS - 10) / 1024);
    assertEquals(List.of(), List.copyOf(cluster.overTcp));
    assertEquals(PEERS, pair.get(0).metrics.fetchedPeers.getCount());
    assertEquals(PEERS, pair.get(0).metrics.servedPeers.getCount());
    assertTrue(threads <= 2 * 4 + 24, "threads=" + threads);
    assertTrue(locked <= (32 + 4) * MIB, "locked=" + locked);
  }

  @Test
  void peersThatReadNothingDoNotStopTheOthers() throws InterruptedException {
    Cluster.Executor reducer = cluster.start("1");
    Cluster.Executor mapper = cluster.start("2", "memory", "8m");
    List<String> ids = cluster.write(16 * MIB);
    try (Rdma rdma = Rdma.open();
        Domain small = Domain.open(rdma, MIB)) {
      Endpoint endpoint =
          small.createEndpoint(
              ChannelOptions.builder().secret(cluster.secret).encryption(false).build());
      List<Channel> paused = new ArrayList<>();
      for (int i = 0; i < 4 * MIB / PIECE + 4; i++) {
        paused.add(endpoint.connect("127.0.0.1", mapper.transport.address.port()));
        ByteBuffer request = ByteBuffer.allocate(64).putLong(mapper.transport.address.token());
        ShuffleBlock.parse(ids.get(0)).write(request);
        paused.get(i).send(request.flip(), PATIENCE);
      }
      await().until(() -> mapper.metrics.servedBytes.getCount() > 4 * MIB);

      reducer.fetch("2", ids).succeed();

      paused.forEach(channel -> channel.abort("the test is over"));
    }
    assertEquals(List.of(), List.copyOf(cluster.overTcp));
  }

  @Test
  void aMalformedRequestEndsOnlyItsOwnChannel() throws InterruptedException {
    Cluster.Executor reducer = cluster.start("1");
    int port = cluster.start("2").transport.address.port();
    try (Rdma rdma = Rdma.open();
        Endpoint endpoint =
            Endpoint.open(
                rdma, ChannelOptions.builder().secret(cluster.secret).encryption(false).build())) {
      Channel channel = endpoint.connect("127.0.0.1", port);
      channel.send(ByteBuffer.allocate(3), PATIENCE);

      RdmaException refusal = assertThrows(RdmaException.class, () -> channel.receive(PATIENCE));

      assertTrue(refusal.getMessage().contains("malformed"), refusal.getMessage());
    }
    reducer.fetch("2", cluster.write(1)).succeed();
    assertEquals(List.of(), List.copyOf(cluster.overTcp));
  }

  @Test
  void atTheLimitAnIdlePeerMakesRoomAndABusyOneDoesNot() throws InterruptedException {
    Cluster.Executor reducer = cluster.start("1", "maxPeers", "1");
    cluster.start("2");
    cluster.start("3");
    reducer.fetch("2", cluster.write(1)).succeed();
    List<String> slow = cluster.write(2);
    CountDownLatch reached = new CountDownLatch(1);
    CountDownLatch open = holdAt(slow.get(0), reached);
    Task busy = reducer.fetch("3", slow);
    reached.await();
    List<String> refused = cluster.write(3);

    reducer.fetch("2", refused).succeed();

    open.countDown();
    busy.succeed();
    assertEquals(refused, List.copyOf(cluster.overTcp));
  }

  @Test
  void aServerAtItsLimitTurnsFurtherPeersAway() {
    cluster.start("1", "maxPeers", "1");
    cluster.start("2").fetch("1", cluster.write(1)).succeed();
    List<String> refused = cluster.write(2);

    cluster.start("3").fetch("1", refused).succeed();

    assertEquals(refused, List.copyOf(cluster.overTcp));
  }

  @Test
  void aPortThatIsTakenIsPassedOver() throws Exception {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String first = Integer.toString(taken.getLocalPort());

      int port = cluster.start("1", "port", first).transport.address.port();

      assertTrue(port > taken.getLocalPort() && port <= taken.getLocalPort() + 16, "port=" + port);
      assertThrows(
          RdmaException.class,
          () -> cluster.start("2", "port", first, "spark.port.maxRetries", "0"));
    }
  }

  /** Returns the most memory that one executor had registered meanwhile. */
  private long exchange(List<Cluster.Executor> pair, int peers, List<String> ids) {
    List<Task> tasks = new ArrayList<>();
    for (int i = 0; i < peers; i++) {
      cluster.addresses.put("a" + i, cluster.addresses.get("a"));
      cluster.addresses.put("b" + i, cluster.addresses.get("b"));
      tasks.add(pair.get(0).fetch("b" + i, ids));
      tasks.add(pair.get(1).fetch("a" + i, ids));
    }
    long most = 0;
    for (int i = 0; i < tasks.size(); i++) {
      tasks.get(i).succeed();
      if (i % 10 == 0) {
        most = Math.max(most, registered(pair.get(0)));
      }
    }
    return most;
  }

  private static long registered(Cluster.Executor executor) {
    return executor.manager.resources().stream()
        .filter(resource -> resource.type() == Resource.Type.REGION)
        .mapToLong(Resource::size)
        .sum();
  }

  private static long heap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }
}
