package org.hotverbs.manager.internal.concurrent;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Lets one call at a time into a queue. Passing costs one compare-and-set and one store, on a cache
 * line that no other gate shares. Nobody waits while inside, so others can afford to poll for it.
 */
public final class Gate {
  private static final VarHandle WORDS = MethodHandles.arrayElementVarHandle(long[].class);
  private static final int PADDING = 8;
  // Not 0 while a thread that has waited long claims the next turn. Without it, one that polls in a
  // loop would be back inside before any waiter that naps could look.
  private static final int CLAIM = PADDING + 1;
  private static final int ROUNDS_BEFORE_CLAIM = Deadline.SPINS + 16;

  // Counts entries and exits, so it is odd while a call is inside.
  private final long[] words = new long[2 * PADDING + 1];

  public boolean tryEnter() {
    return (long) WORDS.getOpaque(words, CLAIM) == 0 && pass();
  }

  private boolean pass() {
    long passes = (long) WORDS.getOpaque(words, PADDING);
    return (passes & 1) == 0 && WORDS.compareAndSet(words, PADDING, passes, passes + 1);
  }

  public void leave() {
    WORDS.setRelease(words, PADDING, words[PADDING] + 1);
  }

  public boolean isOccupied() {
    return ((long) WORDS.getVolatile(words, PADDING) & 1) != 0;
  }

  /** Enters, or returns false at the deadline. */
  public boolean enter(Deadline deadline) {
    for (int round = 0; !tryEnter(); round++) {
      if (round >= ROUNDS_BEFORE_CLAIM && WORDS.compareAndSet(words, CLAIM, 0L, 1L)) {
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
      WORDS.setRelease(words, CLAIM, 0L);
    }
  }

  /**
   * Waits until the call that is inside now, if any, has left; returns false at the deadline. Later
   * calls see every volatile write that was made before this one.
   */
  public boolean awaitExit(Deadline deadline) {
    long passes = (long) WORDS.getVolatile(words, PADDING);
    for (int round = 0;
        (passes & 1) != 0 && (long) WORDS.getVolatile(words, PADDING) == passes;
        round++) {
      if (!deadline.backOff(round)) {
        return false;
      }
    }
    return true;
  }
}
