package org.hotverbs.manager.internal.concurrent;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A moment on the {@link System#nanoTime()} clock at which a wait ends. */
public record Deadline(long nanoTime) {
  private static final Duration LONGEST = Duration.ofDays(36_500);
  static final int SPINS = 200;
  private static final long MAX_NAP_NANOS = 1_000_000;

  public static Deadline after(Duration timeout) {
    return new Deadline(System.nanoTime() + nanosOf(timeout));
  }

  /** Returns a timeout in nanoseconds, clamped so that adding it to the clock cannot overflow. */
  public static long nanosOf(Duration timeout) {
    return timeout.isNegative()
        ? 0
        : timeout.compareTo(LONGEST) > 0 ? LONGEST.toNanos() : timeout.toNanos();
  }

  /** Clamps a timeout as {@link #nanosOf(Duration)} does. */
  public static long nanosOf(long timeoutNanos) {
    return Math.max(0, Math.min(timeoutNanos, LONGEST.toNanos()));
  }

  public long remainingNanos() {
    return nanoTime - System.nanoTime();
  }

  /** Spins in the first rounds and naps in later ones. Returns false if the time is up. */
  public boolean backOff(int round) {
    if (round < SPINS) {
      Thread.onSpinWait();
      return true;
    }
    // The holder has lost its core. Napping hands it ours, where yielding may not.
    boolean interrupted = Thread.interrupted();
    LockSupport.parkNanos(Math.min(MAX_NAP_NANOS, (round - SPINS + 1) * 1000L));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return remainingNanos() > 0;
  }
}
