package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.spi.Threads;

/** A thread that is asleep in a completion queue's wait. */
public final class Sleeper {
  private final FutureTask<Done> outcome;
  private final Thread thread;

  private Sleeper(Callable<Done> wait) {
    outcome = new FutureTask<>(wait);
    thread = Threads.daemon("test-sleeper", outcome);
  }

  /** Starts the thread, and returns once it sleeps. */
  public static Sleeper on(CompletionQueue queue) {
    return start(
        () -> {
          Completions batch = new Completions(1);
          // Longer than the test waits, so that a missed wake-up cannot pass.
          queue.await(batch, End.PATIENCE.multipliedBy(2));
          return Done.of(batch, 0);
        });
  }

  /** As {@link #on}, for a thread that polls and calls {@code awaitReady} in turn. */
  public static Sleeper polling(CompletionQueue queue) {
    return polling(queue, () -> {});
  }

  static Sleeper polling(CompletionQueue queue, Runnable afterEachWait) {
    return start(
        () -> {
          Completions batch = new Completions(1);
          while (queue.poll(batch) == 0) {
            queue.awaitReady(Long.MAX_VALUE);
            afterEachWait.run();
          }
          return Done.of(batch, 0);
        });
  }

  private static Sleeper start(Callable<Done> wait) {
    Sleeper sleeper = new Sleeper(wait);
    sleeper.thread.start();
    while (!isAsleep(sleeper.thread)) {
      assertFalse(sleeper.outcome.isDone(), "the wait ended at once");
      LockSupport.parkNanos(100_000);
    }
    return sleeper;
  }

  /** Says whether a thread is parked, or in the native call that watches a device. */
  private static boolean isAsleep(Thread thread) {
    return thread.getState() == Thread.State.TIMED_WAITING
        || Stream.of(thread.getStackTrace())
            .anyMatch(
                frame ->
                    frame.getClassName().equals("org.hotverbs.ffi.PollWaiter")
                        && frame.getMethodName().equals("await"));
  }

  /** Says whether it sleeps on the device's descriptor, rather than parks. */
  public boolean watchesDevice() {
    return thread.getState() == Thread.State.RUNNABLE && isAsleep(thread);
  }

  public void interrupt() {
    thread.interrupt();
  }

  /** Returns what woke it. */
  public Done completion() {
    return assertDoesNotThrow(() -> outcome.get(End.PATIENCE.toSeconds(), TimeUnit.SECONDS));
  }

  /** Returns what its wait threw. */
  public Throwable failure() {
    return Objects.requireNonNull(
        assertThrows(
                ExecutionException.class,
                () -> outcome.get(End.PATIENCE.toSeconds(), TimeUnit.SECONDS))
            .getCause());
  }
}
