package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * A group of tests that needs more than a JDK. Where that is missing it is skipped aloud, or fails.
 */
public final class Tier {
  /** The system property that turns every skip into a failure. */
  public static final String REQUIRED = "hotverbs.tiers.required";

  private static final Set<String> ANNOUNCED = ConcurrentHashMap.newKeySet();

  private Tier() {}

  /** Goes on only if the tier can run; {@code needs} says what to install. */
  public static void require(String tier, boolean available, String needs) {
    String message = "the " + tier + " tier needs " + needs;
    assertTrue(available || !Boolean.getBoolean(REQUIRED), message);
    if (!available && ANNOUNCED.add(tier)) {
      System.err.println("SKIPPED: " + message);
    }
    assumeTrue(available, message);
  }

  /** Goes on only if all these programs are on the path. */
  public static void requirePrograms(String tier, String... programs) {
    for (String program : programs) {
      require(
          tier,
          Stream.of(System.getenv().getOrDefault("PATH", "").split(":", -1))
              .anyMatch(folder -> Files.isExecutable(Path.of(folder, program))),
          "the program " + program);
    }
  }
}
