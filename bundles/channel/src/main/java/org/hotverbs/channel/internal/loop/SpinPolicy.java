package org.hotverbs.channel.internal.loop;

import java.util.concurrent.TimeUnit;

/**
 * Decides whether a waiter spins before it sleeps. Spinning pays while answers come soon. When they
 * do not, as when the peer needs this very core, ever more waits go straight to sleep. Used under
 * the domain's lock.
 */
final class SpinPolicy {
  /** Long enough for a peer that was asleep to wake and answer. */
  static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(80);

  /** A spin that lasted this long has lost its core, so there are more busy threads than cores. */
  private static final long PREEMPTED_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private static final int MAX_PENALTY = 1024;
  private static final int PREEMPTION_PENALTY = 64;

  /** Each so many good spins in a row halve the penalty. */
  private static final int SPINS_TO_RECOVER = 64;

  private int penalty;
  private int waitsToSkip;
  private int goodSpins;

  boolean shouldSpin() {
    if (waitsToSkip > 0) {
      waitsToSkip--;
      return false;
    }
    return true;
  }

  void spun(long nanos, boolean answered) {
    if (answered && nanos < PREEMPTED_NANOS) {
      if (++goodSpins % SPINS_TO_RECOVER == 0) {
        penalty /= 2;
      }
    } else {
      goodSpins = 0;
      waitsToSkip = penalty;
      penalty =
          Math.min(MAX_PENALTY, 2 * penalty + (nanos < PREEMPTED_NANOS ? 1 : PREEMPTION_PENALTY));
    }
  }
}
