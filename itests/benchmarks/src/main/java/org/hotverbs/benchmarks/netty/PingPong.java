package org.hotverbs.benchmarks.netty;

import java.util.Arrays;

/** Gives half the median round trip of 64 bytes in microseconds, as the other latency rows do. */
final class PingPong extends EchoClient {
  private final long[] trips = new long[1 << 21];
  private int count;

  PingPong(boolean young) {
    super(64, 1, young);
  }

  @Override
  void sample(long nanos) {
    if (count < trips.length) {
      trips[count++] = nanos;
    }
  }

  @Override
  double takeResult() {
    Arrays.sort(trips, 0, count);
    long median = trips[count / 2];
    count = 0;
    return median / 2000.0;
  }
}
