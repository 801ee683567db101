package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class RingFuzzerTest {
  @Test
  void randomScriptsFillAndDamageTheRingAndHarmNothing() {
    Random random = new Random(1);
    Map<String, Long> reached = new TreeMap<>();
    for (int run = 0; run < 300; run++) {
      byte[] script = new byte[random.nextInt(200)];
      random.nextBytes(script);
      try (RingFuzzer fuzzer = new RingFuzzer(script)) {
        fuzzer.run().forEach((name, count) -> reached.merge(name, count, Long::sum));
      }
    }
    for (String name : List.of("clean", "full", "shm_errors", "malformed_packets")) {
      assertTrue(reached.get(name) > 0, name + " in " + reached);
    }
  }
}
