package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class IdleStrategyTest {
  private final IdleStrategy policy = new IdleStrategy(IdleStrategy.DEFAULT_SPIN_NANOS);

  private int spinsIn(int waits, long nanos, boolean answered) {
    int spins = 0;
    for (int i = 0; i < waits; i++) {
      if (policy.shouldSpin()) {
        policy.spun(nanos, answered);
        spins++;
      }
    }
    return spins;
  }

  @Test
  void spinningStopsWhenItDoesNotPayAndReturnsWhenItDoes() {
    assertEquals(1000, spinsIn(1000, 5000, true));
    assertTrue(spinsIn(100_000, IdleStrategy.DEFAULT_SPIN_NANOS, false) < 200);
    spinsIn(3000, 5000, true);
    assertEquals(1000, spinsIn(1000, 5000, true));
  }

  @Test
  void aSpinThatLostItsCoreCountsAsAFailure() {
    assertTrue(spinsIn(1000, 3_000_000, true) < 10);
  }

  @Test
  void onlyTimeMakesUpForSpinsThatLostTheirCore() {
    policy.spun(3_000_000, true);
    assertTrue(policy.shouldSpin(), "one hiccup says nothing of the host");
    long start = System.nanoTime();
    for (int i = 0; i < 100; i++) {
      policy.spun(30_000_000, true);
      policy.slept(1000);
    }
    await().until(policy::shouldSpin);
    assertTrue(System.nanoTime() - start >= 400_000_000);
  }

  @Test
  void shortSleepsBringSpinningBackAndLongOnesDoNot() {
    IdleStrategy strategy = new IdleStrategy(100_000);
    for (int i = 0; i < 12; i++) {
      strategy.spun(100_000, false);
    }
    for (int i = 0; i < 11; i++) {
      strategy.slept(1_000_000);
    }
    assertFalse(strategy.shouldSpin());
    for (int i = 0; i < 11; i++) {
      strategy.slept(50_000);
    }
    assertTrue(strategy.shouldSpin());
  }
}
