package org.hotverbs.manager.internal.concurrent;

import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * Runs deferred tasks on one thread. A task that fails for lack of a resource is run again, so it
 * must bear that. The JDK's scheduler will not do: it allocates to wait, and so loses its thread
 * when the heap is full.
 */
final class Scheduler implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Scheduler.class.getName());
  private static final long RETRY_NANOS = 100_000_000;
  private static final long WARN_EVERY_NANOS = 60_000_000_000L;

  private static final class Entry implements Comparable<Entry> {
    final Runnable task;
    final long order;
    long due;

    Entry(Runnable task, long order, long due) {
      this.task = task;
      this.order = order;
      this.due = due;
    }

    @Override
    public int compareTo(Entry other) {
      return due != other.due ? Long.signum(due - other.due) : Long.compare(order, other.order);
    }
  }

  private final PriorityQueue<Entry> entries = new PriorityQueue<>();
  private long added;
  private boolean started;
  private boolean closed;
  private long nextWarning = System.nanoTime();

  /** Adds a task; after a close, drops it. */
  synchronized void schedule(long delayNanos, Runnable task) {
    if (closed) {
      return;
    }
    if (!started) {
      Threads.daemon("lifecycle", this::run).start();
      started = true;
    }
    add(new Entry(task, added++, System.nanoTime() + delayNanos));
  }

  @Override
  public synchronized void close() {
    closed = true;
    // Those that are due still run, since somebody may be waiting for what they do.
    long now = System.nanoTime();
    entries.removeIf(entry -> entry.due - now > 0);
    notifyAll();
  }

  private synchronized void add(Entry entry) {
    entries.add(entry);
    notifyAll();
  }

  private void run() {
    Entry failed = null;
    while (true) {
      try {
        if (failed != null) {
          retry(failed);
          failed = null;
        }
        Entry entry = take();
        if (entry == null) {
          return;
        }
        failed = entry;
        if (tryToRun(entry.task)) {
          failed = null;
        }
      } catch (Throwable interruptedOrOutOfMemory) {
        Threads.pauseBeforeRetry();
      }
    }
  }

  private synchronized void retry(Entry entry) {
    if (!closed) {
      entry.due = System.nanoTime() + RETRY_NANOS;
      add(entry);
    }
  }

  private synchronized @Nullable Entry take() throws InterruptedException {
    while (true) {
      Entry first = entries.peek();
      long left = first == null ? Long.MAX_VALUE : first.due - System.nanoTime();
      if (left <= 0 || closed) {
        return entries.poll();
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
  }

  /** Returns false if the task is to be run again. */
  private boolean tryToRun(Runnable task) {
    try {
      task.run();
      return true;
    } catch (Throwable e) {
      if (!Workers.isShortage(e)) {
        Threads.warn(LOG, "deferred work failed", e);
        return true;
      }
      if (System.nanoTime() - nextWarning >= 0) {
        nextWarning = System.nanoTime() + WARN_EVERY_NANOS;
        Threads.warn(LOG, "the device manager's work is put off: " + e, null);
      }
      return false;
    }
  }
}
