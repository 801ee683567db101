package org.hotverbs.manager.internal.concurrent;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Lets one call at a time into a queue. Passing costs one compare-and-set and one store, on a cache
 * line that no other gate shares. Nobody waits while inside, so others can afford to poll for it.
 */
public final class Gate extends Padded {
  private static final VarHandle PASSES = field(MethodHandles.lookup(), "passes");
  private static final VarHandle CLAIM = field(MethodHandles.lookup(), "claim");
  private static final int ROUNDS_BEFORE_CLAIM = Deadline.SPINS + 16;

  // Counts entries and exits, so it is odd while a call is inside.
  private long passes;

  // Not 0 while a thread that has waited long claims the next turn. Without it, one that polls in a
  // loop would be back inside before any waiter that naps could look.
  @SuppressWarnings("unused")
  private long claim;

  // The JVM keeps fields of one size in their order.
  @SuppressWarnings("unused")
  private long after1, after2, after3, after4, after5, after6, after7;

  public boolean tryEnter() {
    return (long) CLAIM.getOpaque(this) == 0 && pass();
  }

  private boolean pass() {
    long seen = (long) PASSES.getOpaque(this);
    return (seen & 1) == 0 && PASSES.compareAndSet(this, seen, seen + 1);
  }

  public void leave() {
    PASSES.setRelease(this, passes + 1);
  }

  public boolean isOccupied() {
    return ((long) PASSES.getVolatile(this) & 1) != 0;
  }

  /** Enters, or returns false at the deadline. */
  public boolean enter(Deadline deadline) {
    for (int round = 0; !tryEnter(); round++) {
      if (round >= ROUNDS_BEFORE_CLAIM && CLAIM.compareAndSet(this, 0L, 1L)) {
        return enterNext(deadline);
      }
      if (!deadline.backOff(round)) {
        return false;
      }
    }
    return true;
  }

  private boolean enterNext(Deadline deadline) {
    try {
      for (int round = 0; !pass(); round++) {
        if (!deadline.backOff(round)) {
          return false;
        }
      }
      return true;
    } finally {
      CLAIM.setRelease(this, 0L);
    }
  }

  /**
   * Waits until the call that is inside now, if any, has left; returns false at the deadline. Later
   * calls see every volatile write that was made before this one.
   */
  public boolean awaitExit(Deadline deadline) {
    long seen = (long) PASSES.getVolatile(this);
    for (int round = 0; (seen & 1) != 0 && (long) PASSES.getVolatile(this) == seen; round++) {
      if (!deadline.backOff(round)) {
        return false;
      }
    }
    return true;
  }
}
