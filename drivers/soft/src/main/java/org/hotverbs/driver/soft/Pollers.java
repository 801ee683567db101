package org.hotverbs.driver.soft;

/**
 * Guesses whether the application is polling so steadily that the progress thread would only be in
 * its way. Updates race; a wrong guess costs one short sleep of that thread.
 */
final class Pollers {
  private static final long MAX_GAP_NANOS = 200_000;
  private static final int STEADY_POLLS = 16;

  private volatile long lastSeen;
  private int streak;

  void polled(long now) {
    if (now - lastSeen > MAX_GAP_NANOS) {
      streak = 0;
    } else if (streak < STEADY_POLLS) {
      streak++;
    }
    lastSeen = now;
  }

  /** Keeps a streak alive across the time that a poller spent working for the device. */
  void workedUntil(long now) {
    lastSeen = now;
  }

  /** Notes that a poller is about to sleep. */
  void armed() {
    streak = 0;
  }

  boolean areSteady(long now) {
    return now - lastSeen <= MAX_GAP_NANOS && streak >= STEADY_POLLS;
  }
}
