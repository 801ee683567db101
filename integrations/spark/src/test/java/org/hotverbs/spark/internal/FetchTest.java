package org.hotverbs.spark.internal;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.buffer.NioManagedBuffer;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileWritableChannel;
import org.apache.spark.network.util.TransportConf;
import org.hotverbs.channel.Domain;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Fetches of which none may fall back. */
class FetchTest extends ClusterTestBase {
  private Cluster.Executor reducer;
  private Cluster.Executor mapper;

  @BeforeEach
  void startExecutors() {
    cluster.devices = "soft0=127.0.0.1:0,soft1=127.0.0.1:0";
    reducer = cluster.start("1", "idleTimeout", "1s");
    mapper = cluster.start("2");
  }

  @AfterEach
  void noneFellBack() {
    assertEquals(List.of(), List.copyOf(cluster.overTcp));
  }

  @Test
  void blocksThatEndAnywhereNearTheEndOfAPieceArriveWhole() {
    long bytes = 0;
    for (int gap :
        new int[] {-1, 0, 1, 7, 8, 9, Wire.MAX_HEADER_BYTES - 1, Wire.MAX_HEADER_BYTES}) {
      int[] lengths = {PIECE - Long.BYTES - gap, 0, 1, 0, (2 << 20) + gap};
      reducer.fetch("2", cluster.write(lengths)).succeed();
      bytes += IntStream.of(lengths).sum();
    }

    assertEquals(bytes, reducer.metrics.hotverbsBytes.getCount());
    assertEquals(bytes, mapper.metrics.servedBytes.getCount());
    assertEquals(8, reducer.metrics.fetchLatency.getCount());
  }

  @Test
  void manyTasksFetchRandomBlocksInBothDirectionsAtOnce() {
    Random random = new Random(1);
    List<Task> tasks = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      int[] lengths = random.ints(1 + random.nextInt(20), 0, 2 << random.nextInt(19)).toArray();
      List<String> ids = cluster.write(lengths);
      tasks.add(i % 2 == 0 ? reducer.fetch("2", ids) : mapper.fetch("1", ids));
    }

    tasks.forEach(Task::succeed);
  }

  @Test
  void theBlocksOfSeveralPeersAreStoredOffTheClientsThread() {
    Cluster.Executor wide = cluster.start("3", "threads", "2");
    List<String> peers = List.of("1", "2");
    peers.forEach(peer -> wide.fetch(peer, cluster.write(1)).succeed());
    Set<String> threads = ConcurrentHashMap.newKeySet();
    List<Task> tasks = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      Task task =
          new Task(cluster, cluster.write(3 * PIECE + i, 5, PIECE)) {
            @Override
            public void onBlockFetchSuccess(String id, ManagedBuffer block) {
              threads.add(Thread.currentThread().getName());
              super.onBlockFetchSuccess(id, block);
            }
          };
      tasks.add(wide.fetch(peers.get(i % 2), task, null));
    }

    tasks.forEach(Task::succeed);
    assertEquals(Set.of("hotverbs-spark-store"), threads);
  }

  @Test
  void aFetchMayNameMoreBlocksThanTheChannelHasCreditFor() {
    reducer.fetch("2", cluster.write(new Random(2).ints(15_000, 1, 40).toArray())).succeed();
  }

  @Test
  void aRunOfBlocksAndOneThatIsNoFileAreServed() {
    byte[] bytes = new byte[3 * PIECE];
    new Random(3).nextBytes(bytes);
    cluster.blocks.put("shuffle_7_5000000000_3_9", new NioManagedBuffer(ByteBuffer.wrap(bytes)));

    reducer.fetch("2", List.of("shuffle_7_5000000000_3_9")).succeed();
  }

  @Test
  void blocksGoToTheFilesOfATaskThatAsksForThat() {
    Downloads files = new Downloads(folder);

    reducer.fetch("2", new Task(cluster, cluster.write(10, 3 * PIECE)), files).succeed();

    assertEquals(2, files.kept.size());
  }

  @Test
  void theFileOfATaskThatHasEndedIsDeleted() throws IOException {
    Path downloads = Files.createDirectory(folder.resolve("downloads"));
    Downloads ended =
        new Downloads(downloads) {
          @Override
          public boolean registerTempFileToClean(DownloadFile file) {
            return false;
          }
        };

    reducer.fetch("2", new Task(cluster, cluster.write(10)), ended).awaitAnswers();

    assertArrayEquals(new String[0], downloads.toFile().list());
  }

  @Test
  void aBlockMayBeLongerThanTwoGibibytes() throws Exception {
    long length = (2L << 30) + 5;
    Path sparse = folder.resolve("sparse");
    try (RandomAccessFile file = new RandomAccessFile(sparse.toFile(), "rw")) {
      file.seek(100 + length - 1);
      file.write(new byte[] {42, 43});
    }
    cluster.blocks.put(
        "shuffle_1_1_1",
        new FileSegmentManagedBuffer(Cluster.TRANSPORT, sparse.toFile(), 100, length));
    MeasuringFile measured = new MeasuringFile();
    Downloads files =
        new Downloads(folder) {
          @Override
          public DownloadFile createTempFile(TransportConf conf) {
            return measured;
          }
        };
    CompletableFuture<Long> size = new CompletableFuture<>();

    reducer.fetch(
        "2",
        new Task(cluster, List.of("shuffle_1_1_1")) {
          @Override
          public void onBlockFetchSuccess(String id, ManagedBuffer block) {
            size.complete(block.size());
          }
        },
        files);

    assertEquals(length, size.get());
    assertEquals(42, measured.lastByte);
  }

  @Test
  void aListenerThatThrowsHarmsNoOtherBlock() {
    Task throwing =
        new Task(cluster, cluster.write(5, 6, 7)) {
          @Override
          public void onBlockFetchSuccess(String id, ManagedBuffer block) {
            super.onBlockFetchSuccess(id, block);
            throw new IllegalStateException("thrown by the test");
          }
        };

    reducer.fetch("2", throwing, null).succeed();
  }

  @Test
  void aFetchGoesOnThroughSwapsAndTheLossOfADevice() throws InterruptedException {
    List<String> ids = cluster.write(4 << 20, 4 << 20);
    CountDownLatch reached = new CountDownLatch(1);
    CountDownLatch open = holdAt(ids.get(1), reached);
    long failovers = Domain.totals().failovers();
    Task task = reducer.fetch("2", ids);
    reached.await();

    mapper.manager.swap("soft0", "soft");
    reducer.manager.remove("soft0");
    open.countDown();

    task.succeed();
    assertTrue(Domain.totals().failovers() > failovers);
  }

  @Test
  void anIdlePeerIsDroppedAndDialledAgainOnDemand() {
    reducer.fetch("2", cluster.write(1)).succeed();
    assertEquals(1, reducer.metrics.fetchedPeers.getCount());

    await().until(() -> reducer.metrics.fetchedPeers.getCount() == 0);
    await().until(() -> mapper.metrics.servedPeers.getCount() == 0);

    reducer.fetch("2", cluster.write(1)).succeed();
  }

  /** Keeps only the length and the last byte of what is written. */
  private static final class MeasuringFile implements DownloadFile, DownloadFileWritableChannel {
    long length;
    byte lastByte;

    @Override
    public int write(ByteBuffer bytes) {
      int count = bytes.remaining();
      lastByte = bytes.position(bytes.limit() - 1).get();
      length += count;
      return count;
    }

    @Override
    public ManagedBuffer closeAndRead() {
      return new FileSegmentManagedBuffer(Cluster.TRANSPORT, null, 0, length);
    }

    @Override
    public DownloadFileWritableChannel openForWriting() {
      return this;
    }

    @Override
    public boolean delete() {
      return true;
    }

    @Override
    public String path() {
      return "nowhere";
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public void close() {}
  }
}
