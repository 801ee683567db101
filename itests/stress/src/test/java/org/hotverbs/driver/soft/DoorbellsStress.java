package org.hotverbs.driver.soft;

import org.hotverbs.driver.soft.roce.Doorbells;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.ffi.Holdings;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/**
 * A post on a queue pair whose bell is rung already, while the engine answers that bell. Only a
 * processor with weak ordering can lose the post: on x86-64 even a failed compare-and-set is a
 * fence.
 */
@JCStressTest
@Outcome(
    id = {"true, false", "true, true", "false, true"},
    expect = Expect.ACCEPTABLE,
    desc = "The engine saw the request, or the bell is rung again.")
@State
public class DoorbellsStress {
  private final Holdings holdings = Holdings.create();
  // Only the starts of these records are used, and whole ones for each sample would be too large.
  private final long root = holdings.allocate(Root.COUNTERS);
  private final long qp = holdings.allocate(Qp.NEXT_RUNG + Long.BYTES);
  private final long ring = Ring.create(holdings, 1, Long.BYTES);
  private final Doorbells doorbells = new Doorbells(() -> root);

  public DoorbellsStress() {
    doorbells.ring(qp);
  }

  @Actor
  public void post() {
    Ring.publish(ring, 1);
    doorbells.ring(qp);
  }

  @Actor
  public void engine(ZZ_Result result) {
    doorbells.drainInto(rung -> result.r1 = !Ring.isEmpty(ring));
  }

  @Arbiter
  public void afterwards(ZZ_Result result) {
    result.r2 = doorbells.anyRung();
    holdings.close();
  }
}
