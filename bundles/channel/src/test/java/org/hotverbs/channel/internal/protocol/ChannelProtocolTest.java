package org.hotverbs.channel.internal.protocol;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The protocol, stepped with no thread or clock. {@link Simulation} checks what arrives. */
class ChannelProtocolTest {
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 6})
  void aLinkMayBeLostAtEveryStep(long seed) {
    int steps = new Simulation(seed, 12).run(step -> false);
    assertTrue(steps > 100);
    for (int i = 0; i < steps; i++) {
      int cut = i;
      assertDoesNotThrow(() -> new Simulation(seed, 12).run(step -> step == cut), "cut=" + cut);
    }
  }

  @Test
  void linksMayBeLostAgainAndAgain() {
    for (long i = 0; i < Long.getLong("hotverbs.seeds", 200); i++) {
      long seed = i + Long.getLong("hotverbs.seeds.first", 0);
      SplittableRandom cuts = new SplittableRandom(~seed);
      assertDoesNotThrow(
          () -> new Simulation(seed, 60).run(step -> cuts.nextInt(400) == 0), "seed=" + seed);
    }
  }
}
