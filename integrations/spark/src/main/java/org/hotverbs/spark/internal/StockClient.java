package org.hotverbs.spark.internal;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;

/**
 * Gives blocks to Spark's own client and counts them, or fails them if the fallback is forbidden.
 * Spark's retries and its handling of lost executors follow from there. Thread-safe.
 */
final class StockClient {
  /** They mostly wait for connects, so their number has nothing to do with the cores. */
  private static final int THREADS = 16;

  private final BlockStoreClient spark;
  private final boolean allowed;
  private final ShuffleMetrics metrics;
  private final ExecutorService threads = Pools.of("fallback", THREADS);

  /**
   * Each executor's latest hand-over. They go one at a time, so a host that is silent holds one
   * thread.
   */
  private final Map<String, CompletableFuture<Void>> latest = new ConcurrentHashMap<>();

  StockClient(BlockStoreClient spark, ShuffleSettings settings, ShuffleMetrics metrics) {
    this.spark = spark;
    this.metrics = metrics;
    allowed = settings.fallback();
  }

  /** Blocks while Spark connects, as on a task's thread it always has. */
  void fetch(FetchRequest request, String cause) {
    if (!allowed) {
      fail(
          request,
          new IOException(
              "spark.hotverbs.fallback is false, and Hotverbs cannot fetch from executor "
                  + request.executor()
                  + ": "
                  + cause));
      return;
    }
    spark.fetchBlocks(
        request.host(),
        request.port(),
        request.executor(),
        request.ids().toArray(String[]::new),
        new Counting(request.listener(), metrics),
        request.files());
  }

  /** As {@link #fetch}, for a thread that must not block. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void fetchLater(FetchRequest request, String cause) {
    CompletableFuture<Void> own =
        latest.compute(
            request.executor(),
            (executor, last) ->
                (last == null ? CompletableFuture.<Void>completedFuture(null) : last)
                    .handleAsync(
                        (none, failure) -> {
                          fetchOrFail(request, cause);
                          return null;
                        },
                        threads));
    own.whenComplete((none, failure) -> latest.remove(request.executor(), own));
  }

  private void fetchOrFail(FetchRequest request, String cause) {
    try {
      fetch(request, cause);
    } catch (Throwable e) {
      fail(request, e);
    }
  }

  private static void fail(FetchRequest request, Throwable failure) {
    request.ids().forEach(id -> request.listener().onBlockFetchFailure(id, failure));
  }

  private record Counting(BlockFetchingListener task, ShuffleMetrics metrics)
      implements BlockFetchingListener {
    @Override
    public void onBlockFetchSuccess(String id, ManagedBuffer block) {
      metrics.fellBack(block.size());
      task.onBlockFetchSuccess(id, block);
    }

    @Override
    public void onBlockFetchFailure(String id, Throwable failure) {
      task.onBlockFetchFailure(id, failure);
    }
  }
}
