package org.hotverbs.tools.soak;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class RateHistoryTest {
  private static final long MILLI = 1_000_000;
  private static final long BEGAN = 100_000;
  private static final long HANDED_OVER = BEGAN + 995;

  /** Takes the requests in each millisecond, for long enough that the history wraps. */
  private static RateHistory.Dip dip(LongUnaryOperator requestsAt) {
    RateHistory history = new RateHistory(0);
    long total = 0;
    for (long time = 0; time < HANDED_OVER + 2010; time++) {
      long requests = requestsAt.applyAsLong(time);
      if (requests > 0) {
        total += requests;
        history.record(time * MILLI, total);
      }
    }
    return history.dip(BEGAN * MILLI, HANDED_OVER * MILLI);
  }

  @Test
  void aSteadyRateHasNoDip() {
    assertEquals(new RateHistory.Dip(100, 0), dip(time -> 100));
  }

  @Test
  void slowLoadingAndASlowStartAreToldApart() {
    assertEquals(
        new RateHistory.Dip(60, 300),
        dip(time -> time < BEGAN || time >= HANDED_OVER + 300 ? 100 : 60));
  }

  @Test
  void aShortSpurtBeforeAStallIsNoRecovery() {
    assertEquals(
        200,
        dip(time -> time >= HANDED_OVER + 20 && time < HANDED_OVER + 200 ? 0 : 100)
            .recoveryMillis());
  }

  @Test
  void aRateThatNeverComesBackGivesTheLimit() {
    assertEquals(1900, dip(time -> time < HANDED_OVER ? 100 : 89).recoveryMillis());
  }
}
