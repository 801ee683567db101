package org.hotverbs.channel.internal.socket;

import java.util.concurrent.TimeUnit;

/**
 * Whether a stream is busy enough to gain from a move. It counts each read or write as one unit,
 * and each 2 KiB as another. Used under the stream's lock.
 */
final class Pace {
  static final long WINDOW_MILLIS = 500;

  /** Below this, the next message comes after a spin has ended, and RDMA only adds wake-ups. */
  private static final long BUSY_PER_SECOND = 20_000;

  private static final long THIN_PER_SECOND = 15_000;

  /**
   * A new JVM is slow after its first move, until the compiler has worked. Less is enough for so
   * long.
   */
  private static final long WARM_UP_NANOS = TimeUnit.SECONDS.toNanos(15);

  private static final long THIN_WHILE_WARMING_PER_SECOND = 4_000;
  private static final int UNITS_PER_LOOK = 256;
  private static final long MIN_REST_MILLIS = 250;
  private static final long MAX_REST_MILLIS = 64_000;

  /** A move that lasted this long was worth its cost. */
  private static final long GOOD_STAY_NANOS = TimeUnit.SECONDS.toNanos(30);

  private long since = System.nanoTime();
  private long units;
  private long nextLook = UNITS_PER_LOOK;
  private int thinWindows;
  private long restMillis;

  /** Counts a read or a write, and returns whether it is time to ask {@link #isBusy}. */
  boolean count(long bytes) {
    units += 1 + (bytes >> 11);
    return units >= nextLook;
  }

  boolean isBusy(long now) {
    nextLook = units + UNITS_PER_LOOK;
    return now - since >= TimeUnit.MILLISECONDS.toNanos(WINDOW_MILLIS)
        && endWindow(now) >= BUSY_PER_SECOND;
  }

  /** Ends a window. One thin window may be a pause for garbage collection, so it takes two. */
  boolean hasThinnedOut(long now, long stayNanos) {
    long thin = stayNanos < WARM_UP_NANOS ? THIN_WHILE_WARMING_PER_SECOND : THIN_PER_SECOND;
    thinWindows = endWindow(now) < thin ? thinWindows + 1 : 0;
    return thinWindows >= 2;
  }

  /** Returns how long to stay on TCP, after a move that lasted so long. */
  long restMillis(long stayNanos) {
    thinWindows = 0;
    restMillis =
        stayNanos > GOOD_STAY_NANOS || restMillis == 0
            ? MIN_REST_MILLIS
            : Math.min(MAX_REST_MILLIS, 2 * restMillis);
    return restMillis;
  }

  private long endWindow(long now) {
    long rate = (long) (units * 1e9 / (double) Math.max(1, now - since));
    since = now;
    units = 0;
    nextLook = UNITS_PER_LOOK;
    return rate;
  }
}
