package org.hotverbs.tools.bench;

import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;

/**
 * A client that keeps its send queue full. With a depth of one, that measures a read's or an
 * atomic's latency.
 */
final class Flow extends Player {
  private final SendBatch batch = new SendBatch();
  // By the number of a signalled request, modulo the length.
  private final long[] postedAt;
  private long posted;
  private long completed;
  private int unsignalled;

  Flow(Plan plan, End end) {
    super(plan, end);
    postedAt = new long[2 * Integer.highestOneBit(plan.depth())];
  }

  @Override
  boolean step() throws InterruptedException {
    while (posted < goal && posted - completed + plan.postList() <= plan.depth()) {
      post();
    }
    end.poll(true);
    int count = end.done.size();
    if (count == 0) {
      return false;
    }
    long now = System.nanoTime();
    for (int i = 0; i < count; i++) {
      completed = end.done.id(i);
      times.record(now - postedAt[slot(completed)]);
    }
    return true;
  }

  private void post() {
    batch.clear();
    while (batch.size() < plan.postList() && posted < goal) {
      end.add(batch, ++posted);
      if (++unsignalled < plan.signalEvery() && posted < goal) {
        batch.unsignalled();
      } else {
        unsignalled = 0;
        postedAt[slot(posted)] = System.nanoTime();
      }
    }
    int accepted = end.queuePair.post(batch);
    if (accepted != batch.size()) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the device took only a part of a post; lower -t: accepted="
              + accepted
              + " requests="
              + batch.size());
    }
  }

  private int slot(long request) {
    return (int) request & (postedAt.length - 1);
  }

  @Override
  boolean reachedGoal() {
    return completed == goal;
  }
}
