package org.hotverbs.tools.bench;

/**
 * One end's part in the traffic. Unless the plan has events it never waits, so that one thread can
 * play both ends.
 */
abstract class Player {
  final Plan plan;
  final End end;

  /** Round trips, or the time from a post to its completion. */
  final Timings times = new Timings();

  /** How many requests the client is to have made in all; the server has no goal. */
  long goal;

  Player(Plan plan, End end) {
    this.plan = plan;
    this.end = end;
  }

  static Player of(Plan plan, End end, boolean client) {
    if (plan.isPingPong()) {
      return new LatencyTest(plan, end, client);
    }
    return client ? new Flow(plan, end) : new Sink(plan, end);
  }

  /** Does what can be done now; returns false if that was nothing. */
  abstract boolean step() throws InterruptedException;

  abstract boolean reachedGoal();
}
