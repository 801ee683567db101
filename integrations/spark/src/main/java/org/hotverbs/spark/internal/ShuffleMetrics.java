package org.hotverbs.spark.internal;

import com.codahale.metrics.Counter;
import com.codahale.metrics.MetricRegistry;
import com.codahale.metrics.Timer;
import org.hotverbs.channel.Domain;

/** An executor's metrics. Spark publishes only those that exist when the plug-in has started. */
final class ShuffleMetrics {
  final Counter hotverbsBytes;
  final Counter fallbackBytes;
  final Counter servedBytes;
  final Counter fetchedPeers;
  final Counter servedPeers;
  final Timer fetchLatency;
  private final Counter hotverbsBlocks;
  private final Counter fallbackBlocks;

  ShuffleMetrics(MetricRegistry registry) {
    hotverbsBytes = registry.counter("hotverbsBytes");
    hotverbsBlocks = registry.counter("hotverbsBlocks");
    fallbackBytes = registry.counter("fallbackBytes");
    fallbackBlocks = registry.counter("fallbackBlocks");
    servedBytes = registry.counter("servedBytes");
    fetchedPeers = registry.counter("fetchedPeers");
    servedPeers = registry.counter("servedPeers");
    fetchLatency = registry.timer("fetchLatency");
    // The plug-in has a copy of Hotverbs to itself, so these are the shuffle's alone.
    registry.registerGauge("failovers", () -> Domain.totals().failovers());
  }

  void carried(long blockBytes) {
    hotverbsBytes.inc(blockBytes);
    hotverbsBlocks.inc();
  }

  void fellBack(long blockBytes) {
    fallbackBytes.inc(blockBytes);
    fallbackBlocks.inc();
  }
}
