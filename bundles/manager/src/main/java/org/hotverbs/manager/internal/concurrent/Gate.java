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

  // Counts entries and exits, so it is odd while a call is inside.
  private final long[] words = new long[2 * PADDING];

  public boolean tryEnter() {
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
      if (!deadline.backOff(round)) {
        return false;
      }
    }
    return true;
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
