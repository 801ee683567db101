package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.ffi.Raw;

/** A lock-free stack by which posting threads tell the engine which queue pairs have new work. */
public final class Doorbells {
  private final LongSupplier root;

  public Doorbells(LongSupplier root) {
    this.root = root;
  }

  /** Any thread may call this, after it has published its requests. */
  public void ring(long qp) {
    // It writes even if the bell is rung. A compare-and-set that fails is only a read, which on
    // AArch64 may pass the store of the ring's tail, and the engine would then miss the requests.
    if (Raw.getAndSetLong(qp + Qp.RUNG, 1) != 0) {
      return;
    }
    long top = root.getAsLong() + Root.DOORBELLS;
    long below;
    do {
      below = Raw.getLongVolatile(top);
      store(qp, Qp.NEXT_RUNG, below);
    } while (Raw.compareAndExchangeLong(top, below, qp) != below);
  }

  public boolean anyRung() {
    return Raw.getLongVolatile(root.getAsLong() + Root.DOORBELLS) != 0;
  }

  public void drainInto(LongConsumer senders) {
    long top = root.getAsLong() + Root.DOORBELLS;
    long qp;
    do {
      qp = Raw.getLongVolatile(top);
    } while (qp != 0 && Raw.compareAndExchangeLong(top, qp, 0) != qp);
    while (qp != 0) {
      long below = load(qp, Qp.NEXT_RUNG);
      // This reads the last post's write to the bell, and so sees that post's requests.
      Raw.getAndSetLong(qp + Qp.RUNG, 0);
      senders.accept(qp);
      qp = below;
    }
  }
}
