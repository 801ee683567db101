package org.hotverbs.channel.internal.session;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class PathWindowTest {
  private static final long MILLISECOND = 1_000_000;

  /**
   * Runs a sender that keeps three quarters of its window under way, as far as the path takes it.
   */
  private static int windowAfter(int roundTrips, long roundTrip, double bytesPerNano) {
    PathWindow window = new PathWindow(0, 0);
    long moved = 0;
    for (int i = 1; i <= roundTrips; i++) {
      moved +=
          (long) Math.min(0.75 * Math.max(256 << 10, window.bytes()), bytesPerNano * roundTrip);
      window.look(moved, roundTrip, i * roundTrip);
    }
    return window.bytes();
  }

  @Test
  void aLongPathIsFilledWithinThreeRoundTrips() {
    assertEquals(16 << 20, windowAfter(3, 80 * MILLISECOND, 0.05));
  }

  @Test
  void aShortOrSlowPathKeepsItSmall() {
    assertEquals(1 << 20, windowAfter(1000, MILLISECOND / 20, 5));
    assertEquals(256 << 10, windowAfter(1000, 80 * MILLISECOND, 0.001));
  }

  @Test
  void itHasALimit() {
    assertEquals(PathWindow.MAX_BYTES, windowAfter(1000, 80 * MILLISECOND, 100));
  }
}
