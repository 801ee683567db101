package org.hotverbs.tools.bench;

/**
 * The server of a {@link Flow}. It polls even for one-sided requests, which lends a software device
 * its core.
 */
final class Sink extends Player {
  Sink(Plan plan, End end) {
    super(plan, end);
  }

  @Override
  boolean step() throws InterruptedException {
    int received = end.poll(true);
    end.postReceives(received);
    return received > 0;
  }

  @Override
  boolean reachedGoal() {
    return false;
  }
}
