package org.hotverbs.channel.internal.protocol;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The protocol and the upgrade, stepped with no thread or clock. {@link Simulation} checks what
 * arrives.
 */
@Timeout(value = 20, unit = TimeUnit.MINUTES) // For the many seeds of a long run.
class ChannelProtocolTest {
  @ParameterizedTest
  @EnumSource
  void aFaultMayComeAtEveryStepOfAMove(Simulation.Fault fault) {
    int tried = 0;
    for (long seed :
        LongStream.range(0, 100)
            .filter(ChannelProtocolTest::movesTwice)
            .limit(Math.max(2, Long.getLong("hotverbs.seeds", 150) / 150 + 1))
            .toArray()) {
      int steps = new Simulation(seed, 6, 1).run(step -> null);
      tried++;
      for (int i = 0; i < steps; i++) {
        int at = i;
        assertDoesNotThrow(
            () -> new Simulation(seed, 6, 1).run(step -> step == at ? fault : null),
            "seed=" + seed + " step=" + at);
      }
    }
    assertTrue(tried >= 2);
  }

  /** A second fault soon after the first meets the move back to TCP at each of its points. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1, 8})
  void faultsMayComeAgainAndAgain(int chancesPerOffer) {
    Simulation.Fault[] kinds = Simulation.Fault.values();
    for (long i = 0; i < Long.getLong("hotverbs.seeds", 150); i++) {
      long seed = i + Long.getLong("hotverbs.seeds.first", 0);
      SplittableRandom faults = new SplittableRandom(~seed);
      assertDoesNotThrow(
          () ->
              new Simulation(seed, 40, chancesPerOffer)
                  .run(
                      step ->
                          step % 1000 < 200 && faults.nextInt(40) == 0
                              ? kinds[faults.nextInt(kinds.length)]
                              : null),
          "seed=" + seed);
    }
  }

  /** Returns whether it moves from TCP, and then from one queue pair to another. */
  private static boolean movesTwice(long seed) {
    Simulation undisturbed = new Simulation(seed, 6, 1);
    undisturbed.run(step -> null);
    return undisturbed.moves() >= 2;
  }
}
