package org.hotverbs.netty.internal;

import java.util.concurrent.TimeUnit;

/**
 * How long an event loop polls for its next message before it sleeps. It polls while messages come
 * sooner than the limit, and not while it has to share its core with a busy thread.
 */
final class SpinWindow {
  /** One poll that took this long has lost its core. */
  private static final long PREEMPTED_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private static final long MIN_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long MAX_REST_NANOS = TimeUnit.MILLISECONDS.toNanos(256);

  private final long limitNanos;
  private long nanos;
  private long restNanos;
  private long restsUntil = System.nanoTime();

  SpinWindow(long limitNanos) {
    this.limitNanos = limitNanos;
  }

  long nanos(long now) {
    return now - restsUntil < 0 ? 0 : nanos;
  }

  /** Notes the time from a read or a write to the next event. */
  void eventCameAfter(long waitNanos) {
    nanos = waitNanos <= limitNanos ? limitNanos : nanos / 2;
  }

  /** Notes how long a poll took that found nothing. */
  void polled(long pollNanos, long now) {
    if (pollNanos > PREEMPTED_NANOS) {
      boolean again = now - restsUntil < 4 * pollNanos;
      restNanos = again ? Math.min(MAX_REST_NANOS, 2 * restNanos + MIN_REST_NANOS) : 0;
      restsUntil = now + restNanos;
    }
  }
}
