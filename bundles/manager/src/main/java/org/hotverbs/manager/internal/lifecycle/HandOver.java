package org.hotverbs.manager.internal.lifecycle;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.manager.internal.handles.SessionGuard;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * The part of a swap during which the gates are closed. One worker runs all of it, so that no
 * switch of threads falls into the pause, while the caller holds the control lock and watches the
 * clock.
 */
final class HandOver implements Runnable {
  private enum Step {
    DRAIN("a thread inside the old driver"),
    PAUSE("the old driver's pause"),
    SNAPSHOT("the old driver's snapshot"),
    RESTORE("the new driver's restore"),
    COMMIT("the new driver's resume"),
    DONE("nothing");

    final String waitingFor;

    Step(String waitingFor) {
      this.waitingFor = waitingFor;
    }
  }

  /** What a hand-over that succeeded leaves. */
  record Outcome(Snapshot snapshot, long pauseNanos) {}

  private static final long ATTEMPT_NANOS = 50_000;
  private static final long BETWEEN_ATTEMPTS_NANOS = 200_000;

  private final ManagerContext managerContext;
  private final SessionGuard guard;
  private final Gate[] gates;
  private final Session old;
  private final @Nullable Session next;
  private final Duration maxPause;
  private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  private Step step = Step.DRAIN;
  private boolean abandoned;
  private volatile boolean ended;
  private volatile long closedAt = System.nanoTime();
  private long longestAttemptNanos;

  HandOver(ManagerContext managerContext, SessionGuard guard, Session old, @Nullable Session next) {
    this.managerContext = managerContext;
    this.guard = guard;
    this.gates = guard.gates();
    this.old = old;
    this.next = next;
    this.maxPause = managerContext.settings().maxPause();
  }

  /**
   * Says whether an abandoned worker is still inside the old driver's pause, which it will undo.
   */
  boolean isStuckInPause() {
    return step() == Step.PAUSE && !ended;
  }

  /**
   * Leaves the old session paused, and either the next one serving or, without one, the gates
   * closed.
   *
   * @throws RdmaException with the old session serving again
   */
  Outcome perform() {
    FutureTask<Boolean> worker = new FutureTask<>(this, true);
    managerContext.workers().start("starting the hand-over", worker);
    if (!awaitOutcome() && !abandonBefore(Step.COMMIT)) {
      // The new driver has been told to serve, and two must not. Give it all the time there is.
      Workers.awaitDone(outcome, managerContext.settings().driverTimeout());
    }
    if (!abandonBefore(Step.DONE)) {
      return outcome.join();
    }
    Step reached = step();
    Throwable thrown = outcome.handle((result, failure) -> failure).getNow(null);
    worker.cancel(true);
    rollBack(reached);
    throw thrown != null
        ? Workers.failure(reached.waitingFor, thrown)
        : new RdmaException(
            RdmaException.Kind.TIMEOUT,
            "gave up after "
                + maxPause.toMillis()
                + " ms ("
                + Settings.MAX_PAUSE_MILLIS
                + ") of waiting for "
                + reached.waitingFor);
  }

  /**
   * Waits until the worker is done, or until the gates have been closed for too long at a stretch.
   */
  private boolean awaitOutcome() {
    Duration left;
    do {
      left = maxPause.minusNanos(System.nanoTime() - closedAt);
    } while (!Workers.awaitDone(outcome, left) && !left.isNegative());
    return outcome.isDone();
  }

  @Override
  public void run() {
    try {
      if (!stopOld()) {
        return;
      }
      if (!advance(Step.SNAPSHOT)) {
        old.resume(); // The roll-back could not, while the pause was under way.
        return;
      }
      Snapshot snapshot = Objects.requireNonNull(old.snapshot());
      if (next != null && advance(Step.RESTORE)) {
        next.restore(snapshot);
        if (advance(Step.COMMIT)) {
          next.resume();
        }
      }
      if (finish()) {
        long pause = Math.max(longestAttemptNanos, System.nanoTime() - closedAt);
        guard.wakeCallers();
        outcome.complete(new Outcome(snapshot, pause));
      }
    } catch (Throwable e) {
      outcome.completeExceptionally(e);
    } finally {
      ended = true;
    }
  }

  /**
   * Closes the gates, waits for calls in flight, and pauses the old session. A thread that has lost
   * its core would keep all others waiting for a time slice, so at first the gates reopen unless it
   * goes at once.
   */
  private boolean stopOld() {
    Deadline lastAttempt = Deadline.after(maxPause.dividedBy(2));
    while (lastAttempt.remainingNanos() > 0) {
      // While the gates are still open, it costs nobody anything to see whether callers are moving.
      if (emptyAtOnce(System.nanoTime())) {
        if (!closeGates()) {
          return false;
        }
        if (emptyAtOnce(closedAt) && advance(Step.PAUSE) && old.tryPause()) {
          return true;
        }
        reopenGates();
      }
      LockSupport.parkNanos(BETWEEN_ATTEMPTS_NANOS);
    }
    if (!closeGates()
        || !SessionGuard.awaitCallsInFlight(gates, Deadline.after(maxPause))
        || !advance(Step.PAUSE)) {
      return false;
    }
    old.pause();
    return true;
  }

  // It spins: a thread that sleeps may not get its core back for milliseconds.
  private boolean emptyAtOnce(long since) {
    for (Gate gate : gates) {
      while (gate.isOccupied()) {
        if (System.nanoTime() - since > ATTEMPT_NANOS) {
          return false;
        }
        Thread.onSpinWait();
      }
    }
    return true;
  }

  private synchronized void reopenGates() {
    if (advance(Step.DRAIN)) {
      guard.openGates(old);
      longestAttemptNanos = Math.max(longestAttemptNanos, System.nanoTime() - closedAt);
      guard.wakeCallers();
    }
  }

  private void rollBack(Step reached) {
    try {
      if (reached == Step.COMMIT && next != null) {
        Sessions.quietly(managerContext, "the new driver's pause", next::pause);
      }
      if (reached.compareTo(Step.PAUSE) > 0 || outcome.isCompletedExceptionally()) {
        Sessions.quietly(managerContext, "the old driver's resume", old::resume);
      }
    } finally {
      guard.openGates(old);
    }
  }

  private synchronized boolean closeGates() {
    if (!abandoned) {
      closedAt = System.nanoTime();
      guard.closeGates();
    }
    return !abandoned;
  }

  private synchronized boolean advance(Step to) {
    if (!abandoned) {
      step = to;
    }
    return !abandoned;
  }

  private synchronized boolean finish() {
    if (advance(Step.DONE) && next != null) {
      guard.openGates(next);
    }
    return !abandoned;
  }

  private synchronized boolean abandonBefore(Step limit) {
    abandoned |= step.compareTo(limit) < 0;
    return abandoned;
  }

  private synchronized Step step() {
    return step;
  }
}
