package org.hotverbs.channel.internal.api;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.loop.Throttle;
import org.hotverbs.channel.internal.loop.WaitQueue;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.spi.Threads;

/**
 * The executor on which a domain's futures complete. Its threads are fixed in number however many
 * channels are busy, unless callbacks block them all. One that has just been at work waits on the
 * device, as a blocking call does. Used under the domain's lock.
 */
public final class CallbackThreads {
  private static final int THREADS =
      Math.max(2, Math.min(4, Runtime.getRuntime().availableProcessors()));
  private static final int MAX_THREADS = 256;
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  /** If no thread has come back for so many looks, they are taken to be blocked. */
  private static final int LOOKS_UNTIL_BLOCKED = 100;

  final DomainLoop loop;

  private final ThreadPoolExecutor pool =
      new ThreadPoolExecutor(
          THREADS,
          MAX_THREADS,
          5,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          task -> Threads.daemon("channel-futures", task));
  private final Runnable serve = this::serve;

  /** It is not the pool's queue, since adding to this one needs no heap. */
  private final LinkedQueue<CompletionOrder> ready = new LinkedQueue<>();

  private final WaitQueue lingerer;
  private final BooleanSupplier hasWork = this::hasWork;
  private final Task watchdog;
  private final Throttle warnings;

  /** How many threads have been asked for, or are at work. */
  private int serving;

  private int vainLooks;
  private boolean lingering;

  /** A future has waited since a thread last lingered, so more are likely to. */
  private boolean expected;

  private boolean closed;

  public CallbackThreads(DomainLoop loop) {
    this.loop = loop;
    lingerer = WaitQueue.forAnyDevice(loop);
    watchdog = new Task(loop, this::look);
    warnings = new Throttle(loop);
  }

  /** Lets the threads end when they have nothing left to do. */
  public void close() {
    closed = true;
    lingerer.signal();
    // The watchdog ends with the domain.
    for (int left = Math.min(ready.size(), THREADS); left > 0; left--) {
      addThread();
    }
    pool.shutdown();
  }

  boolean isClosed() {
    return closed;
  }

  void add(CompletionOrder order) {
    if (closed) {
      loop.afterUnlock(() -> loop.run(order::takeTurn));
      return;
    }
    ready.add(order.inReady);
    if (lingering) {
      lingerer.signal();
    } else if (serving == 0) {
      addThread();
    } else {
      watch(); // A thread is at work, and most callbacks end sooner than another would wake.
    }
  }

  /** Takes futures that the application's executor has refused, since they must complete. */
  void standIn(CompletionOrder order, Throwable refusal) {
    warnings.warn(
        refusal.getClass(),
        "the executor for futures refused a task, so the domain's threads run it: " + refusal);
    add(order);
  }

  /** Notes that a future waits, so that somebody must watch the device for it. */
  void expectCompletion() {
    expected = true;
    if (serving == 0) {
      loop.stopPolling();
    }
  }

  private void watch() {
    if (!watchdog.hasTime()) {
      watchdog.scheduleAfter(LOOK_NANOS);
    }
  }

  private boolean hasWork() {
    return closed || !ready.isEmpty();
  }

  private void look() {
    if (ready.isEmpty() || closed) {
      return;
    }
    watch();
    if (serving < pool.getCorePoolSize()) {
      addThread();
    } else if (++vainLooks < LOOKS_UNTIL_BLOCKED) {
      return;
    } else if (serving < MAX_THREADS) {
      vainLooks = 0;
      pool.setCorePoolSize(Math.min(MAX_THREADS, 2 * serving));
    } else {
      warnings.warn(
          this,
          "futures wait, as callbacks block all "
              + MAX_THREADS
              + " threads; give ChannelOptions an executor for code that blocks");
    }
  }

  private void addThread() {
    try {
      pool.prestartAllCoreThreads();
      pool.execute(serve);
      serving++;
    } catch (OutOfMemoryError e) {
      watchdog.scheduleAfter(50 * LOOK_NANOS);
      warnings.warn(Thread.class, Failures.of("futures wait for a thread", e).getMessage());
    }
  }

  private void serve() {
    loop.lock();
    try {
      while (serveNext() || linger()) {}
    } finally {
      if (--serving == 0 && pool.getCorePoolSize() > THREADS) {
        pool.setCorePoolSize(THREADS);
      }
      if (!ready.isEmpty()) {
        watch();
      }
      loop.runTasksAndUnlock();
    }
  }

  private boolean serveNext() {
    CompletionOrder next = ready.poll();
    if (next == null) {
      return false;
    }
    vainLooks = 0;
    if (!ready.isEmpty()) {
      watch();
    }
    next.takeTurn();
    Thread.interrupted(); // One channel's interrupt is not the next one's.
    return true;
  }

  /** Returns whether work has come. */
  private boolean linger() {
    if (expected && !lingering) {
      lingering = true;
      expected = false;
      try {
        lingerer.awaitUninterruptibly(hasWork, System.nanoTime() + LINGER_NANOS);
      } finally {
        lingering = false;
      }
    }
    return !ready.isEmpty();
  }
}
