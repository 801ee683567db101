package org.hotverbs.manager.internal.concurrent;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;

/** The manager's threads: one for its own deferred work, and as many as others' code ties up. */
public final class Workers implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Workers.class.getName());
  private static final int IDLE_SECONDS = 2;

  private final Scheduler lifecycle = new Scheduler();
  private final AtomicBoolean warnedOfNoThread = new AtomicBoolean();
  // Never shut down, so that flushes still reach handlers after the manager has stopped.
  private final ThreadPoolExecutor pool =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> Threads.daemon("worker", task));

  /** Runs a task that may block; if no thread can be had now, as soon as one can. */
  public void run(Runnable task) {
    try {
      pool.execute(task);
    } catch (OutOfMemoryError noThread) {
      later(Duration.ZERO, () -> pool.execute(task));
    }
  }

  /** As {@link #run}, but throws if no thread can be had now. */
  public void start(String what, Runnable task) {
    try {
      pool.execute(task);
    } catch (OutOfMemoryError noThread) {
      throw failure(what, noThread);
    }
  }

  /**
   * Runs a task of the manager's on the life-cycle thread, and again if it fails for lack of a
   * resource.
   */
  public void later(Duration delay, Runnable task) {
    lifecycle.schedule(Deadline.nanosOf(delay), task);
  }

  /** As {@link #later} with no delay, for a worker that has run out of heap: it waits for some. */
  public void retryLater(Runnable task) {
    while (true) {
      Threads.pauseBeforeRetry();
      try {
        lifecycle.schedule(0, task);
        return;
      } catch (OutOfMemoryError stillFull) {
        // Nothing else would run the task.
      }
    }
  }

  /**
   * Calls a driver on another thread, so that one that hangs or throws becomes an {@link
   * RdmaException}. If no thread can be had it calls on this one, since a device must still be
   * released.
   */
  public <T> T call(String what, Duration timeout, Callable<T> call) {
    return call(what, timeout, call, late -> {});
  }

  /** As above; {@code discard} gets a result that comes after the timeout. */
  public <T> T call(String what, Duration timeout, Callable<T> call, Consumer<T> discard) {
    CompletableFuture<T> outcome = new CompletableFuture<>();
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              try {
                T result = call.call();
                if (!outcome.complete(result)) {
                  discard.accept(result);
                }
              } catch (Throwable e) {
                outcome.completeExceptionally(e);
              }
            },
            true);
    try {
      pool.execute(task);
    } catch (OutOfMemoryError noThread) {
      if (!warnedOfNoThread.getAndSet(true)) {
        Threads.warn(
            LOG, "calling drivers with no time limit until a thread can be had: " + noThread, null);
      }
      task.run();
    }
    if (!awaitDone(outcome, timeout) && outcome.cancel(false)) {
      task.cancel(true);
      throw new RdmaException(
          RdmaException.Kind.TIMEOUT,
          what + " did not return within " + timeout.toMillis() + " ms");
    }
    try {
      return outcome.join();
    } catch (java.util.concurrent.CompletionException e) {
      throw failure(what, Objects.requireNonNullElse(e.getCause(), e));
    }
  }

  /** Waits for a future to end in any way. An interrupt is kept for later: the wait is bounded. */
  public static boolean awaitDone(Future<?> future, Duration timeout) {
    Deadline deadline = Deadline.after(timeout);
    boolean interrupted = false;
    while (!future.isDone() && deadline.remainingNanos() > 0) {
      try {
        future.get(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      } catch (ExecutionException | TimeoutException ended) {
        break;
      } catch (OutOfMemoryError e) {
        Threads.pauseBeforeRetry(); // Waiting allocates, but giving up would abandon the call.
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return future.isDone();
  }

  /**
   * Restates what a driver threw, as text only: its stack trace would keep the driver's classes
   * alive.
   */
  public static RdmaException failure(String what, Throwable thrown) {
    if (thrown instanceof OutOfMemoryError) {
      return new RdmaException(
          RdmaException.Kind.EXHAUSTED, what + " failed: " + thrown.getMessage());
    }
    LOG.log(Level.DEBUG, what, thrown);
    return thrown instanceof RdmaException known
        ? new RdmaException(known.kind(), known.getMessage())
        : new RdmaException(RdmaException.Kind.FAILED, what + " threw " + thrown);
  }

  /** Says whether something failed for lack of descriptors, threads or memory, which may pass. */
  public static boolean isShortage(Throwable thrown) {
    return thrown instanceof OutOfMemoryError
        || (thrown instanceof RdmaException known && known.kind() == RdmaException.Kind.EXHAUSTED);
  }

  @Override
  public void close() {
    lifecycle.close();
    pool.setKeepAliveTime(1, TimeUnit.MILLISECONDS);
  }
}
