package org.hotverbs.spark.internal;

import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a cluster, and checks afterwards that every buffer was released. */
abstract class ClusterTestBase {
  static final int PIECE = Wire.MAX_PIECE_BYTES;

  @TempDir Path folder;
  Cluster cluster;

  @BeforeEach
  void makeCluster() {
    cluster = new Cluster(folder);
  }

  @AfterEach
  void closeCluster() {
    cluster.close();
    await().until(() -> cluster.allocator.metric().usedDirectMemory() == 0);
  }

  /** Makes the server stop before a block, until the latch that it returns is opened. */
  CountDownLatch holdAt(String block, CountDownLatch reached) {
    CountDownLatch open = new CountDownLatch(1);
    cluster.store =
        id -> {
          if (id.equals(block)) {
            reached.countDown();
            pass(open);
          }
          return cluster.find(id);
        };
    return open;
  }

  static void pass(CountDownLatch latch) {
    try {
      latch.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
