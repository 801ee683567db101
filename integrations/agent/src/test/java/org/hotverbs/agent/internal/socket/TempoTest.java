package org.hotverbs.agent.internal.socket;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class TempoTest {
  private long now = Long.MAX_VALUE - 1_000_000;
  private boolean hasSpareCore = true;
  private final Tempo tempo = new Tempo(now, time -> hasSpareCore);

  private int briskOf(int waits, long microsApart) {
    int brisk = 0;
    for (int i = 0; i < waits; i++) {
      now += microsApart * 1000;
      brisk += tempo.pollingPays(now) ? 1 : 0;
    }
    return brisk;
  }

  @Test
  void thinTrafficAndShortBurstsNeverPoll() {
    assertEquals(0, briskOf(5000, 600));
    for (int burst = 0; burst < 20; burst++) {
      assertEquals(0, briskOf(1, 200_000) + briskOf(100, 10));
    }
  }

  @Test
  void steadyTrafficPollsUntilItsFirstPause() {
    assertTrue(briskOf(1000, 400) > 700);
    assertEquals(1000, briskOf(1000, 400));
    assertEquals(0, briskOf(1, 1_000_000));
    assertFalse(tempo.isCrowded(now));
  }

  @Test
  void itIsCrowdedOnlyWhileItWaitsOftenOnAHostWithNoSpareCore() {
    hasSpareCore = false;
    assertEquals(0, briskOf(1000, 600));
    assertFalse(tempo.isCrowded(now));
    assertEquals(0, briskOf(1000, 400));
    assertTrue(tempo.isCrowded(now));
    assertFalse(tempo.isCrowded(now + 1_000_000_000));
    hasSpareCore = true;
    assertEquals(1000, briskOf(1000, 400));
    assertFalse(tempo.isCrowded(now));
  }
}
