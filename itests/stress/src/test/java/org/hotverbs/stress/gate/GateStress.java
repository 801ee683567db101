package org.hotverbs.stress.gate;

import java.time.Duration;
import org.hotverbs.manager.handles.StubSession;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.manager.internal.handles.SessionGuard;
import org.hotverbs.spi.Session;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** The gate alone. An outcome that is not listed is forbidden. */
public final class GateStress {
  private GateStress() {}

  static Deadline patience() {
    return Deadline.after(Duration.ofMinutes(1));
  }

  @JCStressTest
  @Outcome(
      id = {"1, 2", "2, 1"},
      expect = Expect.ACCEPTABLE,
      desc = "The second saw the first's write.")
  @State
  public static class OneCallAtATime {
    private final Gate gate = new Gate();
    private int calls;

    @Actor
    public void one(II_Result result) {
      result.r1 = call();
    }

    @Actor
    public void other(II_Result result) {
      result.r2 = call();
    }

    private int call() {
      if (!gate.tryEnter() && !gate.enter(patience())) {
        return -1;
      }
      int number = ++calls;
      gate.leave();
      return number;
    }
  }

  @JCStressTest
  @Outcome(id = "0, 0", expect = Expect.ACCEPTABLE, desc = "The call came after the closing.")
  @Outcome(id = "1, 1", expect = Expect.ACCEPTABLE, desc = "The swap saw all that the call did.")
  @State
  public static class ClosingWaitsForACallOrKeepsItOut {
    private final SessionGuard guard = new SessionGuard();
    private final Gate gate = guard.newGate();
    private final Session old = new StubSession();
    private final Session next = new StubSession();
    private int oldState;

    public ClosingWaitsForACallOrKeepsItOut() {
      guard.openGates(old);
    }

    @Actor
    public void call(II_Result result) {
      if (guard.enter(gate) == old) {
        oldState = 1;
        result.r1 = 1;
      }
      gate.leave();
    }

    @Actor
    public void swap(II_Result result) {
      guard.closeGates();
      result.r2 = SessionGuard.awaitCallsInFlight(guard.gates(), patience()) ? oldState : -1;
      guard.openGates(next);
      guard.wakeCallers();
    }
  }

  @JCStressTest
  @Outcome(id = "1, 0", expect = Expect.ACCEPTABLE, desc = "Woken, and saw what was restored.")
  @State
  public static class OpeningWakesACallAndPublishesTheSession {
    private final SessionGuard guard = new SessionGuard();
    private final Gate gate = guard.newGate();
    private final Session next = new StubSession();
    private int restored;

    @Actor
    public void call(II_Result result) {
      Deadline deadline = Deadline.after(Duration.ofSeconds(30));
      guard.enter(gate);
      result.r1 = restored;
      gate.leave();
      // A caller whose wake-up was lost looks again only after a minute.
      result.r2 = deadline.remainingNanos() > 0 ? 0 : 1;
    }

    @Actor
    public void open() {
      restored = 1;
      guard.openGates(next);
      guard.wakeCallers();
    }
  }
}
