package org.hotverbs.stress.gate;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.manager.handles.Rig;
import org.hotverbs.manager.handles.StubSession;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.handles.SessionGuard;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The gates as the real handles use them. An outcome that is not listed is forbidden. */
public final class HandlesStress {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private HandlesStress() {}

  /** Notes a post that reaches the driver after what it names has been freed. */
  private static final class Freeing extends StubSession {
    private boolean freed;
    private boolean usedAfterFree;

    @Override
    public void deregister(long region) {
      freed = true;
    }

    @Override
    public void destroyQueuePair(long queuePair) {
      freed = true;
    }

    @Override
    public int postReceive(long queuePair, Requests requests) {
      usedAfterFree = freed;
      return 1;
    }
  }

  private static boolean isAccepted(Rig rig) {
    try {
      return rig.postReceive(1) == 1;
    } catch (RdmaException e) {
      if (e.kind() != RdmaException.Kind.CLOSED) {
        throw e;
      }
      return false;
    }
  }

  /** Returns whether a wait ended, in any way, before its time ran out. */
  private static boolean isWoken(Rig rig) {
    Deadline deadline = Deadline.after(PATIENCE);
    try {
      return rig.completions.await(new Completions(1), PATIENCE) == 1
          && deadline.remainingNanos() > 0;
    } catch (RdmaException e) {
      return e.kind() == RdmaException.Kind.CLOSED && deadline.remainingNanos() > 0;
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  @JCStressTest
  @Outcome(
      id = {"true, false", "false, false"},
      expect = Expect.ACCEPTABLE,
      desc = "Posted in time, or refused.")
  @State
  public static class ClosingARegionAgainstAPost {
    private final Freeing session = new Freeing();
    private final Rig rig = new Rig(session);

    @Actor
    public void post(ZZ_Result result) {
      result.r1 = isAccepted(rig);
    }

    @Actor
    public void close() {
      rig.region.close();
    }

    @Arbiter
    public void judge(ZZ_Result result) {
      result.r2 = session.usedAfterFree;
    }
  }

  @JCStressTest
  @Outcome(id = "0, 0", expect = Expect.ACCEPTABLE, desc = "Refused.")
  @Outcome(id = "1, 1", expect = Expect.ACCEPTABLE, desc = "Posted in time, and flushed.")
  @State
  public static class ClosingAQueuePairAgainstAPost {
    private final Freeing session = new Freeing();
    private final Rig rig = new Rig(session);

    @Actor
    public void post(II_Result result) {
      result.r1 = isAccepted(rig) ? 1 : 0;
    }

    @Actor
    public void close() {
      rig.queuePair.close();
    }

    @Arbiter
    public void judge(II_Result result) {
      result.r2 = session.usedAfterFree ? -1 : rig.completions.poll(new Completions(2));
    }
  }

  /**
   * A device that completes one receive when told to, and tells only whoever armed this session.
   */
  private static final class Notifying extends StubSession {
    private final AtomicLong ready;
    private volatile Runnable wakeup = () -> {};
    private long posted;

    Notifying(AtomicLong ready) {
      this.ready = ready;
    }

    void complete(long token) {
      ready.set(token);
      wakeup.run();
    }

    @Override
    public int postReceive(long queuePair, Requests requests) {
      posted = requests.token(0);
      return 1;
    }

    @Override
    public boolean arm(long queue, Runnable task) {
      wakeup = task;
      return true;
    }

    @Override
    public int poll(long queue, CompletionSink sink, int max, boolean detailed) {
      long token = ready.getAndSet(0);
      if (token == 0) {
        return 0;
      }
      sink.received(token, 1, Opcode.RECEIVE, 0, Completions.NO_IMMEDIATE);
      return 1;
    }
  }

  @JCStressTest
  @Outcome(
      id = "true, true",
      expect = Expect.ACCEPTABLE,
      desc = "The waiter armed the new session.")
  @State
  public static class AWaiterIsWokenAcrossASwap {
    private final AtomicLong ready = new AtomicLong();
    private final Notifying old = new Notifying(ready);
    private final Notifying next = new Notifying(ready);
    private final Rig rig = new Rig(old);

    public AWaiterIsWokenAcrossASwap() {
      rig.postReceive(1);
    }

    @Actor
    public void await(ZZ_Result result) {
      result.r1 = isWoken(rig);
    }

    @Actor
    public void swapAndComplete(ZZ_Result result) {
      result.r2 = swap(rig, next);
      next.complete(old.posted);
    }

    /** A queue that has been waited for holds a descriptor, and a run makes thousands. */
    @Arbiter
    public void close() {
      rig.context.close();
    }
  }

  @JCStressTest
  @Outcome(id = "true, true", expect = Expect.ACCEPTABLE, desc = "The waiter learned of the close.")
  @State
  public static class AWaiterIsWokenByACloseBeforeASwap {
    private final Rig rig = new Rig(new StubSession());

    @Actor
    public void await(ZZ_Result result) {
      result.r1 = isWoken(rig);
    }

    @Actor
    public void closeAndSwap(ZZ_Result result) {
      rig.completions.close();
      result.r2 = swap(rig, new StubSession());
    }
  }

  private static boolean swap(Rig rig, Session next) {
    SessionGuard guard = rig.binding.guard();
    guard.closeGates();
    boolean drained = SessionGuard.awaitCallsInFlight(guard.gates(), GateStress.patience());
    guard.openGates(next);
    rig.binding.wakeAll();
    return drained;
  }
}
