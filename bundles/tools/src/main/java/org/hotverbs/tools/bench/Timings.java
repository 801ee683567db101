package org.hotverbs.tools.bench;

import java.time.Duration;
import org.HdrHistogram.Histogram;

/** How long the requests of a run took. */
final class Timings {
  private final Histogram nanos = new Histogram(Duration.ofHours(1).toNanos(), 3);

  void record(long elapsedNanos) {
    nanos.recordValue(Math.min(elapsedNanos, nanos.getHighestTrackableValue()));
  }

  void reset() {
    nanos.reset();
  }

  double microsAt(double percentile) {
    return nanos.getValueAtPercentile(percentile) / 1e3;
  }
}
