package org.hotverbs.agent.internal.socket;

import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;

/**
 * Whether a thread waits so often that its wake-ups bound its rate. Only then does it poll on TCP,
 * so that thin traffic costs no more than without the agent. One thread at a time may use it.
 */
final class Tempo {
  private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long BRISK_INTERVAL_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

  private final LongPredicate spareCore;
  private long since;
  private int waits;
  private boolean brisk;
  private volatile long crowdedUntil;

  Tempo(long now) {
    this(now, SpareCore.OF_HOST::exists);
  }

  Tempo(long now, LongPredicate spareCore) {
    this.spareCore = spareCore;
    since = now;
    crowdedUntil = now;
  }

  boolean pollsOnTcp(long now) {
    return pollingPays(now) && Sockets.settings().spinsOnTcp();
  }

  /** Counts a wait that begins now. */
  boolean pollingPays(long now) {
    if (!isBrisk(now)) {
      return false;
    } else if (spareCore.test(now)) {
      return true;
    }
    crowdedUntil = now + WINDOW_NANOS;
    return false;
  }

  /** Returns whether it has lately waited often, with no core to poll on. Any thread may ask. */
  boolean isCrowded(long now) {
    return now - crowdedUntil < 0;
  }

  private boolean isBrisk(long now) {
    waits++;
    if (now - since >= WINDOW_NANOS) {
      brisk = now - since < waits * BRISK_INTERVAL_NANOS;
      since = now;
      waits = 0;
    }
    return brisk;
  }
}
