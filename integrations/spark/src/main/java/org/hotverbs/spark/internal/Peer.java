package org.hotverbs.spark.internal;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the client knows of another executor. It changes on the client's thread; tasks read only the
 * volatile fields.
 */
final class Peer {
  final String executor;
  final String host;

  /** The fetches that wait for the channel to open. */
  final List<Fetch> waiting = new ArrayList<>();

  /** Why its blocks go to Spark's client until a new channel has opened, or null. */
  volatile @Nullable String obstacle;

  /** The {@link System#nanoTime()} from which a peer with an obstacle may be dialled again. */
  volatile long retryAt;

  Peer(String executor, String host) {
    this.executor = executor;
    this.host = host;
  }

  boolean isDueForRetry() {
    return System.nanoTime() - retryAt >= 0;
  }
}
