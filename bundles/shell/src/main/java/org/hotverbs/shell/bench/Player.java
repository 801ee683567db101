package org.hotverbs.shell.bench;

import java.time.Duration;
import org.HdrHistogram.Histogram;

/** One end's part in the traffic. It never waits, so that one thread can play both ends. */
abstract class Player {
  final Plan plan;
  final End end;

  /** In nanoseconds: round trips, or the time from a post to its completion. */
  final Histogram times = new Histogram(Duration.ofHours(1).toNanos(), 3);

  /** How many requests the client is to have made in all; the server has no goal. */
  long goal;

  Player(Plan plan, End end) {
    this.plan = plan;
    this.end = end;
  }

  static Player of(Plan plan, End end, boolean client) {
    if (plan.isPingPong()) {
      return new Rally(plan, end, client);
    }
    return client ? new Flow(plan, end) : new Sink(plan, end);
  }

  /** Does what can be done now; returns false if that was nothing. */
  abstract boolean step();

  abstract boolean reachedGoal();

  final void record(long nanos) {
    times.recordValue(Math.min(nanos, times.getHighestTrackableValue()));
  }
}
