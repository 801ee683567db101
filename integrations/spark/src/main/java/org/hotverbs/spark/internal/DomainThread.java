package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.channel.Domain;

/** The one thread that runs a domain's handlers, the tasks given to it, and a tick each second. */
final class DomainThread implements Executor {
  static final Duration TICK = Duration.ofSeconds(1);

  private static final Duration STOP_PATIENCE = Duration.ofSeconds(5);
  private static final long RETRY_NANOS = 50_000_000;

  private final Domain domain;
  private final Runnable tick;
  private final Thread thread;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private volatile boolean stopped;
  private long nextTick = System.nanoTime();

  DomainThread(String name, Domain domain, Runnable tick) {
    this.domain = domain;
    this.tick = tick;
    thread = Pools.thread(name, this::run);
  }

  void start() {
    thread.start();
  }

  /** A task that is not rejected runs, even if the thread is stopped just then. */
  @Override
  public void execute(Runnable task) {
    tasks.add(task);
    if (stopped && tasks.remove(task)) {
      throw new RejectedExecutionException("the executor is stopping");
    }
    domain.wakeup();
  }

  /** Runs a last task, and waits for the thread's end. */
  void stop(Runnable last) {
    tasks.add(last);
    stopped = true;
    domain.wakeup();
    try {
      thread.join(STOP_PATIENCE.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    while (!stopped || !tasks.isEmpty()) {
      try {
        turn();
      } catch (Throwable e) {
        // Tasks wait for this thread, so it outlives even a lack of heap for the log.
        LockSupport.parkNanos(RETRY_NANOS);
        warnIfPossible(e);
      }
    }
  }

  private void turn() throws InterruptedException {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
    long now = System.nanoTime();
    if (now - nextTick >= 0) {
      nextTick = now + TICK.toNanos();
      tick.run();
    }
    if (!stopped) {
      domain.progress(TICK);
    }
  }

  private void warnIfPossible(Throwable failure) {
    try {
      LOG.warn("{} goes on after a failure", thread.getName(), failure);
    } catch (Throwable unloggable) {
      // There is nowhere left to report it.
    }
  }
}
