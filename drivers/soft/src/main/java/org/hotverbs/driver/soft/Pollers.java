package org.hotverbs.driver.soft;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Guesses whether the application is polling so steadily that the progress thread would only be in
 * its way. Updates race; a wrong guess costs one short sleep of that thread.
 */
final class Pollers {
  private static final long MAX_GAP_NANOS = 200_000;
  private static final int STEADY_POLLS = 16;

  private static final long SHORTEST_NAP_NANOS = 500_000;
  private static final long LONGEST_NAP_NANOS = 4_000_000;
  private static final int NAPS_IN_A_STREAK = 8;

  private final AtomicLong lastSeen = new AtomicLong();
  private final AtomicBoolean atWork = new AtomicBoolean();
  private int streak;
  private long steadySince;

  void polled(long now) {
    if (now - lastSeen.get() > MAX_GAP_NANOS) {
      streak = 0;
    } else if (streak < STEADY_POLLS) {
      streak++;
      steadySince = now;
    }
    lastSeen.setRelease(now);
  }

  /** Keeps a streak alive across the time that a poller spent working for the device. */
  void workedUntil(long now) {
    lastSeen.setRelease(now);
  }

  /** Notes that a poller is about to sleep. */
  void armed() {
    streak = 0;
  }

  boolean areSteady(long now) {
    return now - lastSeen.get() <= MAX_GAP_NANOS && wereSteady();
  }

  /**
   * Returns how soon the progress thread should look whether polling has stopped. Each look may
   * take a poller's core, and polling that has lasted is likely to go on.
   */
  long napNanos(long now) {
    return Math.max(
        SHORTEST_NAP_NANOS, Math.min(LONGEST_NAP_NANOS, (now - steadySince) / NAPS_IN_A_STREAK));
  }

  /** As {@link #areSteady} at the last poll, which needs no clock. */
  boolean wereSteady() {
    return streak >= STEADY_POLLS;
  }

  /**
   * Marks a steady poller's step, which under load is longer than the gap that would end a streak.
   */
  void setAtWork(boolean working) {
    atWork.setRelease(working);
  }

  boolean areAtWork() {
    return atWork.get();
  }
}
