package org.hotverbs.spark.internal;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Whatever goes wrong, each block gets one answer, and Spark's client gets the rest. */
@Tag("slow")
class FallbackTest extends ClusterTestBase {
  @AfterEach
  void allowSharedMemory() {
    System.clearProperty("hotverbs.shm");
  }

  @Test
  void aBlockThatCannotBeReadCostsOnlyTheRestOfItsFetch() {
    Cluster.Executor reducer = cluster.start("1");
    cluster.start("2");
    List<String> ids = cluster.write(10, 20, 3 * PIECE);
    cluster.store = id -> cluster.find(id.equals(ids.get(1)) ? "missing" : id);

    Task first = reducer.fetch("2", ids);
    Task second = reducer.fetch("2", cluster.write(40));

    first.succeed();
    second.succeed();
    assertEquals(ids.subList(1, 3), List.copyOf(cluster.overTcp));
    assertEquals(50, reducer.metrics.hotverbsBytes.getCount());
    assertEquals(20 + 3 * PIECE, reducer.metrics.fallbackBytes.getCount());
  }

  @Test
  void aBlockThatCannotBeStoredCostsOnlyItsFetch() {
    Cluster.Executor reducer = cluster.start("1");
    cluster.start("2");
    List<String> ids = cluster.write(2 * PIECE, 5);

    Task first =
        reducer.fetch("2", new Task(cluster, ids), new Downloads(folder.resolve("missing")));
    Task second = reducer.fetch("2", cluster.write(40));

    first.succeed();
    second.succeed();
    assertEquals(ids, List.copyOf(cluster.overTcp));
  }

  @Test
  void aFileThatEndsEarlyIsNeverDeliveredShort() {
    Cluster.Executor reducer = cluster.start("1");
    cluster.start("2");
    List<String> ids = cluster.write(3 * PIECE);
    File file = ((FileSegmentManagedBuffer) cluster.find(ids.get(0))).getFile();
    cluster.store = id -> new FileSegmentManagedBuffer(Cluster.TRANSPORT, file, 1, 3L * PIECE);

    reducer.fetch("2", ids).succeed();

    assertEquals(ids, List.copyOf(cluster.overTcp));
  }

  @Test
  void aPeerThatEndsInMidFetchLeavesTheRestToSpark() {
    Cluster.Executor reducer = cluster.start("1");
    Cluster.Executor mapper = cluster.start("2");
    List<String> ids = cluster.write(10, 3 * PIECE, 10);
    CountDownLatch open = holdAt(ids.get(2), new CountDownLatch(1));
    Task task = reducer.fetch("2", ids);
    await().until(() -> task.answers() == 1);

    mapper.close();

    task.succeed();
    open.countDown();
    assertEquals(ids.subList(1, 3), List.copyOf(cluster.overTcp));
  }

  @Test
  void theLossOfTheLastDeviceLeavesTheBlocksToSpark() {
    Cluster.Executor reducer = cluster.start("1", "connectTimeout", "2s");
    cluster.start("2");
    reducer.fetch("2", cluster.write(1)).succeed();
    reducer.manager.remove("soft0");

    await()
        .until(
            () -> {
              List<String> ids = cluster.write(2);
              reducer.fetch("2", ids).succeed();
              return cluster.overTcp.containsAll(ids);
            });
  }

  @Test
  void noTaskWaitsWhileAFailedPeerIsDialledAgain() {
    Cluster.Executor reducer = cluster.start("1", "retryWait", "1s");
    cluster.start("2").close();
    List<String> ids = cluster.write(1);
    reducer.fetch("2", ids).succeed();
    cluster.start("2");
    CountDownLatch open = new CountDownLatch(1);
    AtomicInteger lookUps = new AtomicInteger();
    var directory = cluster.directory;
    cluster.directory =
        id -> {
          lookUps.incrementAndGet();
          pass(open);
          return directory.apply(id);
        };

    // The stand-in for Spark's client answers on the calling thread.
    await()
        .until(
            () -> {
              boolean redialling = lookUps.get() > 0;
              assertEquals(1, reducer.fetch("2", ids).answers());
              return redialling;
            });
    open.countDown();

    await().until(() -> reducer.metrics.fetchedPeers.getCount() == 1);
    await().until(() -> isCarried(reducer, ids));
  }

  @Test
  void withNoFallbackTheFetchFailsAndSaysWhy() {
    Cluster.Executor reducer = cluster.start("1", "fallback", "false");

    assertFailsWith("has ended, or runs no Hotverbs", reducer.fetch("2", cluster.write(1, 2)));

    cluster.start("2");
    reducer.fetch("2", cluster.write(1)).succeed();
    assertEquals(List.of(), List.copyOf(cluster.overTcp));
  }

  @Test
  void anotherApplicationGetsNoBlock() {
    cluster.start("2");
    cluster.secret = "another secret";
    Cluster.Executor stranger = cluster.start("1", "fallback", "false");

    assertFailsWith("secret", stranger.fetch("2", cluster.write(1)));
  }

  @Test
  void anExecutorOnThePortOfAnEndedOneIsNotTakenForIt() {
    Cluster.Executor reducer = cluster.start("1", "fallback", "false");
    ServerAddress later = cluster.start("3").transport.address;
    cluster.addresses.put("2", new ServerAddress(later.port(), later.token() + 1, false));

    assertFailsWith("another executor has taken this port", reducer.fetch("2", cluster.write(1)));
  }

  @Test
  void onlyShuffleBlocksAreAskedFor() {
    Cluster.Executor reducer = cluster.start("1");
    cluster.start("2");
    List<String> others =
        List.of("rdd_1_2", "broadcast_1_piece0", "shuffleChunk_1_0_2_3", "shuffle_1_2_0.index");
    for (String id : others) {
      cluster.blocks.put(id, new NioManagedBuffer(ByteBuffer.allocate(1)));
      reducer.fetch("2", List.of(id)).succeed();
    }

    assertEquals(others, List.copyOf(cluster.overTcp));
  }

  @Test
  void aChannelThatStaysOnTcpIsGivenUpUnlessThatIsAllowed() {
    System.setProperty("hotverbs.shm", "false");
    Cluster.Executor strict = cluster.start("1");
    Cluster.Executor content = cluster.start("2", "udp", "true");
    cluster.start("3", "udp", "true");
    List<String> ids = cluster.write(PIECE);
    assertTrue(isCarried(content, "3", ids));

    await().atMost(Duration.ofSeconds(30)).until(() -> !isCarried(strict, "3", ids));

    assertFalse(isCarried(strict, "3", ids));
    assertTrue(isCarried(content, "3", ids));
  }

  @Test
  void aServerThatGivesAnIdleChannelUpForTcpIsNotDialledAgainAtOnce() {
    System.setProperty("hotverbs.shm", "false");
    Cluster.Executor reducer = cluster.start("1", "udp", "true"); // So only the server notices.
    cluster.start("2");
    List<String> ids = cluster.write(1);
    reducer.fetch("2", ids).succeed();

    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> reducer.metrics.fetchedPeers.getCount() == 0);

    assertFalse(isCarried(reducer, ids));
  }

  @Test
  void aFetchAfterTheEndGoesToSpark() {
    Cluster.Executor reducer = cluster.start("1");
    cluster.start("2");
    reducer.close();

    assertFalse(isCarried(reducer, cluster.write(1)));
  }

  private static boolean isCarried(Cluster.Executor reducer, List<String> ids) {
    return isCarried(reducer, "2", ids);
  }

  private static boolean isCarried(Cluster.Executor reducer, String from, List<String> ids) {
    long before = reducer.metrics.fallbackBytes.getCount();
    reducer.fetch(from, ids).succeed();
    return reducer.metrics.fallbackBytes.getCount() == before;
  }

  private static void assertFailsWith(String cause, Task task) {
    assertEquals(task.ids.size(), task.awaitAnswers().failures.size());
    String message = task.failures.element().getMessage();
    assertTrue(message.startsWith("spark.hotverbs.fallback is false"), message);
    assertTrue(message.contains(cause), message);
  }
}
