package org.hotverbs.driver.soft;

import static org.hotverbs.driver.soft.Words.load;
import static org.hotverbs.driver.soft.Words.store;

import org.hotverbs.ffi.Raw;

/** A lock-free stack by which posting threads tell the engine which queue pairs have new work. */
final class Doorbells {
  private final DeviceState state;

  Doorbells(DeviceState state) {
    this.state = state;
  }

  /** Any thread may call this, after it has published its requests. */
  void ring(long qp) {
    if (Raw.compareAndExchangeLong(qp + Qp.RUNG, 0, 1) != 0) {
      return;
    }
    long top = state.root() + Root.DOORBELLS;
    long below;
    do {
      below = Raw.getLongVolatile(top);
      store(qp, Qp.NEXT_RUNG, below);
    } while (Raw.compareAndExchangeLong(top, below, qp) != below);
  }

  boolean anyRung() {
    return Raw.getLongVolatile(state.root() + Root.DOORBELLS) != 0;
  }

  void drainInto(QpList senders) {
    long top = state.root() + Root.DOORBELLS;
    long qp;
    do {
      qp = Raw.getLongVolatile(top);
    } while (qp != 0 && Raw.compareAndExchangeLong(top, qp, 0) != qp);
    while (qp != 0) {
      long below = load(qp, Qp.NEXT_RUNG);
      // A full fence: a post that still saw the bell rung has its requests seen by the engine.
      Raw.compareAndExchangeLong(qp + Qp.RUNG, 1, 0);
      senders.add(qp);
      qp = below;
    }
  }
}
