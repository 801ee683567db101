package org.hotverbs.manager.internal.concurrent;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Wakes sleepers. Read {@link #count()}, check the condition, then wait for the count to move. */
public final class Signal {
  private final AtomicLong count = new AtomicLong();
  private final AtomicInteger sleepers = new AtomicInteger();

  public long count() {
    return count.get();
  }

  public void raise() {
    count.incrementAndGet();
    if (sleepers.get() != 0) {
      synchronized (this) {
        notifyAll();
      }
    }
  }

  /** Sleeps until the count is no longer {@code seen}, or for at most {@code nanos}. */
  public synchronized void await(long seen, long nanos) throws InterruptedException {
    long end = System.nanoTime() + nanos;
    sleepers.incrementAndGet();
    try {
      for (long left = nanos; count() == seen && left > 0; left = end - System.nanoTime()) {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      }
    } finally {
      sleepers.decrementAndGet();
    }
  }
}
