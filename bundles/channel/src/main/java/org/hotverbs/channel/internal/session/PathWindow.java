package org.hotverbs.channel.internal.session;

/**
 * How many bytes one direction should have under way. Like TCP's window, it grows to a multiple of
 * what one round trip has moved, so it stays small on a short path and behind a slow reader. Time
 * is passed in.
 */
final class PathWindow {
  static final int MAX_BYTES = 32 << 20;

  /**
   * A window that is the limit moves three quarters of itself in a round trip, and so grows
   * fourfold.
   */
  private static final int ROUND_TRIPS = 3;

  private int bytes;
  private long lastCount;
  private long lastTime;

  PathWindow(long count, long now) {
    lastCount = count;
    lastTime = now;
  }

  int bytes() {
    return bytes;
  }

  /**
   * Takes the count of all bytes that have moved, a round trip or more after the last. Returns
   * whether it has grown.
   */
  boolean look(long count, long roundTripNanos, long now) {
    double perRoundTrip =
        (double) (count - lastCount) * roundTripNanos / Math.max(1, now - lastTime);
    int wanted = (int) Math.min(MAX_BYTES, ROUND_TRIPS * perRoundTrip);
    lastCount = count;
    lastTime = now;
    if (wanted <= bytes) {
      return false;
    }
    bytes = Math.max(1, Integer.highestOneBit(wanted - 1) << 1);
    return true;
  }
}
