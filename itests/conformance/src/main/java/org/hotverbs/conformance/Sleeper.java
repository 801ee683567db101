package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.spi.Threads;

/** A thread that is asleep in a completion queue's wait. */
public final class Sleeper {
  private final FutureTask<Done> outcome;
  private final Thread thread;

  private Sleeper(CompletionQueue queue) {
    outcome =
        new FutureTask<>(
            () -> {
              Completions batch = new Completions(1);
              // Longer than the test waits, so that a missed wake-up cannot pass.
              queue.await(batch, End.PATIENCE.multipliedBy(2));
              return Done.of(batch, 0);
            });
    thread = Threads.daemon("test-sleeper", outcome);
  }

  /** Starts the thread, and returns once it sleeps. */
  public static Sleeper on(CompletionQueue queue) {
    Sleeper sleeper = new Sleeper(queue);
    sleeper.thread.start();
    while (sleeper.thread.getState() != Thread.State.TIMED_WAITING) {
      assertFalse(sleeper.outcome.isDone(), "the wait ended at once");
      LockSupport.parkNanos(100_000);
    }
    return sleeper;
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
