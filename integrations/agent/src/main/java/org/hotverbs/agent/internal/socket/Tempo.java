package org.hotverbs.agent.internal.socket;

import java.util.concurrent.TimeUnit;

/**
 * Whether a thread waits so often that its wake-ups bound its rate. Only then does it poll on TCP,
 * so that thin traffic costs no more than without the agent. One thread at a time may use it.
 */
final class Tempo {
  private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long BRISK_INTERVAL_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

  private long since;
  private int waits;
  private boolean brisk;

  Tempo(long now) {
    since = now;
  }

  boolean pollsOnTcp(long now) {
    return Sockets.settings().spinsOnTcp() && isBrisk(now) && SpareCore.OF_HOST.exists(now);
  }

  /** Counts a wait that begins now, and returns whether those of the last window were frequent. */
  boolean isBrisk(long now) {
    waits++;
    if (now - since >= WINDOW_NANOS) {
      brisk = now - since < waits * BRISK_INTERVAL_NANOS;
      since = now;
      waits = 0;
    }
    return brisk;
  }
}
