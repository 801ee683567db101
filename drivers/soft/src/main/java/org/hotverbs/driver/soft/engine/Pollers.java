package org.hotverbs.driver.soft.engine;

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

  private static final int MAX_BRISK_STEPS = 64;

  /** Brisk steps are granted anew if the last ones took no longer than this in all. */
  private static final long BRISK_NANOS = 50_000;

  private final AtomicLong lastSeen = new AtomicLong();
  private final AtomicBoolean atWork = new AtomicBoolean();
  private int streak;
  private long steadySince;

  // How many calls may go without a look at the clock: now, and when it was last read.
  private int briskSteps;
  private int granted;

  void polled(long now, boolean mayBeBrisk) {
    long gap = now - lastSeen.get();
    granted =
        mayBeBrisk && gap < BRISK_NANOS && wereSteady()
            ? Math.min(MAX_BRISK_STEPS, 2 * granted + 1)
            : 0;
    briskSteps = granted;
    if (gap > MAX_GAP_NANOS) {
      streak = 0;
    } else if (streak < STEADY_POLLS) {
      streak++;
      steadySince = now;
    }
    lastSeen.setRelease(now);
  }

  /** Returns whether the caller may take {@link #lastSeen} for the time. */
  boolean takeBriskStep() {
    if (briskSteps <= 0) {
      return false;
    }
    briskSteps--;
    return true;
  }

  void endBriskSteps() {
    briskSteps = 0;
  }

  long lastSeen() {
    return lastSeen.getPlain();
  }

  /** Keeps a streak alive across the time that a poller spent working for the device. */
  void workedUntil(long now) {
    lastSeen.setRelease(now);
  }

  /** Notes that a poller is about to sleep. */
  void armed() {
    endBriskSteps();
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
