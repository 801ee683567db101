package org.hotverbs.netty.internal;

import io.netty.channel.EventLoop;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Brings the results of other threads to an event loop. */
public final class Loops {
  private Loops() {}

  /**
   * Returns an executor that uses the housekeeping thread once the loop has ended, so that no
   * clean-up is lost.
   */
  public static Executor executor(EventLoop loop) {
    return task -> {
      try {
        loop.execute(task);
      } catch (RejectedExecutionException ended) {
        Housekeeping.execute(task);
      }
    };
  }

  /** Runs an event on a loop: at once if this is its thread, and not at all if it has ended. */
  static void run(EventLoop loop, Runnable event) {
    if (loop.inEventLoop()) {
      event.run();
      return;
    }
    try {
      loop.execute(event);
    } catch (RejectedExecutionException e) {
      if (!loop.isShutdown()) {
        throw e;
      }
    }
  }

  /** Returns what a future failed with, without the wrapper that its dependents see. */
  public static Throwable cause(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }
}
