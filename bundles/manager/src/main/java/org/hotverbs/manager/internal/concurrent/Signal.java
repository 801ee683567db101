package org.hotverbs.manager.internal.concurrent;

import java.util.concurrent.TimeUnit;

/** Wakes sleepers. Read {@link #count()}, check the condition, then wait for the count to move. */
public final class Signal {
  private volatile long count;

  public long count() {
    return count;
  }

  public synchronized void raise() {
    long raised = count + 1;
    count = raised;
    notifyAll();
  }

  /** Sleeps until the count is no longer {@code seen}, or for at most {@code nanos}. */
  public synchronized void await(long seen, long nanos) throws InterruptedException {
    long end = System.nanoTime() + nanos;
    for (long left = nanos; count == seen && left > 0; left = end - System.nanoTime()) {
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
  }
}
