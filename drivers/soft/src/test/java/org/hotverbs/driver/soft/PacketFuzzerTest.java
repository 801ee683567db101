package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class PacketFuzzerTest {
  @Test
  void randomScriptsReachEveryCheckAndHarmNothing() {
    Random random = new Random(1);
    Map<String, Long> reached = new TreeMap<>();
    for (int run = 0; run < 1000; run++) {
      byte[] script = new byte[400];
      random.nextBytes(script);
      try (PacketFuzzer fuzzer = new PacketFuzzer(script)) {
        fuzzer.run().forEach((name, count) -> reached.merge(name, count, Long::sum));
      }
    }
    for (String name :
        List.of(
            "successes",
            "malformed_packets",
            "icrc_errors",
            "duplicate_requests",
            "out_of_sequence_requests",
            "invalid_requests",
            "access_errors",
            "ack_timeouts",
            "rnr_naks_received")) {
      assertTrue(reached.get(name) > 0, name + " in " + reached);
    }
  }
}
