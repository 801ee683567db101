package org.hotverbs.channel;

import java.util.concurrent.TimeUnit;

/**
 * How a thread waits for its next message, be it a blocking call or an event loop. It spins only
 * while spinning has lately paid, and yields while it does. When answers come late, ever more waits
 * go straight to sleep, and all do for a while when spins lose their core. One thread at a time may
 * use it.
 */
public final class IdleStrategy {
  /** Long enough for a peer that was asleep to wake and answer. */
  public static final long DEFAULT_SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

  /** An answer that takes longer than this may be from a thread that waits for this core. */
  private static final long YIELD_NANOS = TimeUnit.MICROSECONDS.toNanos(2);

  /** A spin that lasted this long has lost its core, so there are more busy threads than cores. */
  private static final long PREEMPTED_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private static final int MAX_PENALTY = 1024;

  /**
   * The time that spins lose to other threads may be one part in so many, after a first few
   * milliseconds.
   */
  private static final int PARTS_FOR_EACH_LOST = 20;

  private static final long CREDIT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
  private static final long MAX_DEBT_NANOS = TimeUnit.MILLISECONDS.toNanos(600);

  /** Each so many good spins in a row halve the penalty. */
  private static final int SPINS_TO_RECOVER = 64;

  private final long spinNanos;
  private int penalty;
  private int waitsToSkip;
  private int goodSpins;

  /** When the time that was lost will have been made up for. */
  private long paidAt = System.nanoTime();

  private boolean inDebt;

  /** Spins for so long at most. With 0 it never does. */
  public IdleStrategy(long spinNanos) {
    this.spinNanos = spinNanos;
  }

  /** Begins a wait, and returns whether to spin before sleeping. */
  public boolean shouldSpin() {
    if (waitsToSkip > 0) {
      waitsToSkip--;
      return false;
    }
    inDebt = inDebt && paidAt - System.nanoTime() > CREDIT_NANOS;
    return spinNanos > 0 && !inDebt;
  }

  /** Returns whether a spin that has lasted so long may go on. */
  public boolean mayGoOn(long nanos) {
    return nanos < spinNanos;
  }

  /** Passes the time between two polls of a spin that has lasted so long. */
  @SuppressWarnings("ThreadPriorityCheck")
  public static void pause(long nanos) {
    if (nanos > YIELD_NANOS) {
      Thread.yield();
    } else {
      Thread.onSpinWait();
    }
  }

  /**
   * Ends a wait that slept. If that was short even with its wake-up, spinning is tried again soon.
   * Two ends that both sleep would otherwise each find the other too slow to spin for.
   */
  public void slept(long nanos) {
    if (nanos < 2 * spinNanos) {
      waitsToSkip /= 2;
      penalty /= 2;
    }
  }

  /** Ends a spin. */
  public void spun(long nanos, boolean answered) {
    if (nanos >= Math.max(PREEMPTED_NANOS, 2 * spinNanos)) {
      long now = System.nanoTime();
      paidAt =
          now
              + Math.min(
                  MAX_DEBT_NANOS,
                  Math.max(0, paidAt - now) + Math.min(CREDIT_NANOS, PARTS_FOR_EACH_LOST * nanos));
      inDebt = true;
    } else if (answered) {
      if (++goodSpins % SPINS_TO_RECOVER == 0) {
        penalty /= 2;
      }
    } else {
      goodSpins = 0;
      waitsToSkip = penalty;
      penalty = Math.min(MAX_PENALTY, 2 * penalty + 1);
    }
  }
}
