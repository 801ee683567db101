package org.hotverbs.manager.internal.lifecycle;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.manager.internal.handles.Gatehouse;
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

  private final Facilities facilities;
  private final Gatehouse gatehouse;
  private final Gate[] gates;
  private final Session old;
  private final @Nullable Session next;
  private final Duration maxPause;
  private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  private Step step = Step.DRAIN;
  private boolean abandoned;

  private HandOver(
      Facilities facilities, Gatehouse gatehouse, Session old, @Nullable Session next) {
    this.facilities = facilities;
    this.gatehouse = gatehouse;
    this.gates = gatehouse.gates();
    this.old = old;
    this.next = next;
    this.maxPause = facilities.settings().maxPause();
  }

  /**
   * Leaves the old session paused, and either the next one serving or, without one, the gates
   * closed.
   *
   * @throws RdmaException with the old session serving again
   */
  static Outcome perform(
      Facilities facilities, Gatehouse gatehouse, Session old, @Nullable Session next) {
    return new HandOver(facilities, gatehouse, old, next).supervise();
  }

  private Outcome supervise() {
    FutureTask<Boolean> worker = new FutureTask<>(this, true);
    facilities.workers().run(worker);
    if (!Workers.awaitDone(outcome, maxPause) && !abandonBefore(Step.COMMIT)) {
      // The new driver has been told to serve, and two must not. Give it all the time there is.
      Workers.awaitDone(outcome, facilities.settings().driverTimeout());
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

  @Override
  public void run() {
    try {
      Deadline deadline = Deadline.after(maxPause);
      long start = System.nanoTime();
      if (!closeGates() || !Gatehouse.awaitCallsInFlight(gates, deadline) || !advance(Step.PAUSE)) {
        return;
      }
      old.pause();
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
        long pause = System.nanoTime() - start;
        gatehouse.wakeCallers();
        outcome.complete(new Outcome(snapshot, pause));
      }
    } catch (Throwable e) {
      outcome.completeExceptionally(e);
    }
  }

  private void rollBack(Step reached) {
    try {
      if (reached == Step.COMMIT && next != null) {
        Sessions.quietly(facilities, "the new driver's pause", next::pause);
      }
      if (reached.compareTo(Step.PAUSE) > 0 || outcome.isCompletedExceptionally()) {
        Sessions.quietly(facilities, "the old driver's resume", old::resume);
      }
    } finally {
      gatehouse.openGates(old);
    }
  }

  private synchronized boolean closeGates() {
    if (!abandoned) {
      gatehouse.closeGates();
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
      gatehouse.openGates(next);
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
