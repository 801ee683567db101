package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.spark.network.buffer.ManagedBuffer;

/** A request on its way over a channel. Its blocks are answered in order, by us or by Spark. */
final class Fetch {
  final FetchRequest request;
  private final List<ShuffleBlock> blocks;
  private final ShuffleMetrics metrics;
  private final StockClient fallback;
  private final long startedAt = System.nanoTime();
  private int requested;
  private int received;
  private boolean handedOver;

  Fetch(
      FetchRequest request,
      List<ShuffleBlock> blocks,
      ShuffleMetrics metrics,
      StockClient fallback) {
    this.request = request;
    this.blocks = blocks;
    this.metrics = metrics;
    this.fallback = fallback;
  }

  /** Writes as many of the blocks that are still to be asked for as one request holds. */
  int writeRequest(ByteBuffer into) {
    int count = Math.min(blocks.size() - requested, Wire.MAX_REQUEST_BLOCKS);
    blocks.subList(requested, requested + count).forEach(block -> block.write(into));
    return count;
  }

  /** Returns whether all have now been asked for. */
  boolean requested(int count) {
    requested += count;
    return requested == blocks.size();
  }

  boolean awaitsAnswer() {
    return received < requested;
  }

  boolean isHandedOver() {
    return handedOver;
  }

  String nextId() {
    return request.ids().get(received);
  }

  /** Gives the next block to the task, which retains it if it still runs. */
  void deliver(ManagedBuffer block) {
    // Counted first, since the task may end, and report the counts, before the listener returns.
    metrics.carried(block.size());
    if (received == blocks.size() - 1) {
      metrics.fetchLatency.update(System.nanoTime() - startedAt, TimeUnit.NANOSECONDS);
    }
    try {
      request.listener().onBlockFetchSuccess(nextId(), block);
    } catch (Throwable e) {
      LOG.error("Spark's listener failed on {}", nextId(), e);
    } finally {
      block.release();
    }
  }

  /** Moves on from a block that was delivered or dropped; returns whether it was the last. */
  boolean advance() {
    return ++received == blocks.size();
  }

  /** Leaves the next block and all later ones to Spark. What still arrives of them is dropped. */
  void handOver(String cause) {
    if (!handedOver) {
      handedOver = true;
      fallback.fetchLater(request.from(received), cause);
    }
  }
}
