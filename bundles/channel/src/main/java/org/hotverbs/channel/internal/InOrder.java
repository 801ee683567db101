package org.hotverbs.channel.internal;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks one after another on borrowed threads. A task that waits for a future is overtaken,
 * since what completes that future may be queued behind it.
 */
final class InOrder implements Executor {
  private static final long LOOK_NANOS = 1_000_000;

  private final Executor threads;
  private final Queue<Runnable> tasks = new ArrayDeque<>(1);
  private boolean busy;
  private boolean watched;
  private @Nullable Thread runner;

  InOrder(Executor threads) {
    this.threads = threads;
  }

  @Override
  public synchronized void execute(Runnable task) {
    tasks.add(task);
    if (!busy) {
      busy = true;
      threads.execute(this::drain);
    } else if (!watched) {
      watched = true;
      threads.execute(this::watch);
    }
  }

  private void drain() {
    synchronized (this) {
      runner = Thread.currentThread();
    }
    for (Runnable task = next(); task != null; task = next()) {
      task.run();
    }
  }

  private synchronized @Nullable Runnable next() {
    if (!Thread.currentThread().equals(runner)) {
      return null;
    }
    if (tasks.isEmpty()) {
      busy = false;
      runner = null;
    }
    return tasks.poll();
  }

  private void watch() {
    do {
      LockSupport.parkNanos(LOOK_NANOS);
    } while (overtakeIfWaiting());
  }

  /** Returns whether tasks are still queued. */
  private synchronized boolean overtakeIfWaiting() {
    watched = !tasks.isEmpty();
    Object blocker = watched && runner != null ? LockSupport.getBlocker(runner) : null;
    if (blocker != null && blocker.getClass().getNestHost() == CompletableFuture.class) {
      runner = null;
      threads.execute(this::drain);
    }
    return watched;
  }
}
