package org.hotverbs.agent.internal.socket;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class SpareCoreTest {
  private static final long MILLISECOND = 1_000_000;

  private long now = -4000 * MILLISECOND;
  private long idle;
  private final SpareCore core = new SpareCore(() -> idle);

  /** Asks once in each millisecond. Polling takes all the idle time that there was. */
  private int pollsIn(int millis, double idleCores) {
    int polls = 0;
    for (int i = 0; i < millis; i++, now += MILLISECOND) {
      if (core.exists(now)) {
        polls++;
      } else {
        idle += (long) (idleCores * MILLISECOND);
      }
    }
    return polls;
  }

  @Test
  void pollingGoesOnThoughItFillsTheCoreAndEndsOnceOthersNeedIt() {
    assertEquals(3 * 1900, pollsIn(6000, 0.8));
    assertEquals(0, pollsIn(6000, 0.3));
    assertEquals(1900, pollsIn(2000, 30));
  }

  @Test
  void anOldOrBriefMeasurementCountsForNothing() {
    assertEquals(400, pollsIn(500, 1));
    now += 2000 * MILLISECOND;
    assertEquals(0, pollsIn(1000, 1));
    now += 590 * MILLISECOND;
    assertEquals(0, pollsIn(1900, 1));
  }

  @Test
  void theKernelTellsItsIdleTime() {
    assertTrue(SpareCore.readIdleNanos() > 0);
  }
}
