package org.hotverbs.kernel;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Boots the lab once, has {@link GuestRunner} run the guest's tests, and reports each as its own.
 */
class GuestIT {
  private static final Duration TIMEOUT = Duration.ofMinutes(20);

  @BeforeAll
  static void requireLab() {
    Lab.require();
  }

  @TestFactory
  List<DynamicTest> inGuest() throws IOException {
    Path results =
        Files.createTempDirectory(Lab.checkout().resolve("itests/kernel/target"), "guest-results");
    Program guest =
        Program.startVisibly(
            Lab.guest(
                TIMEOUT,
                Lab.java(
                    GuestRunner.class, results.toString(), System.getProperty("lab.tests", "."))));
    int status = guest.finish(Lab.afterGuest(TIMEOUT));

    List<DynamicTest> tests = new ArrayList<>();
    try (Stream<Path> files = Files.list(results)) {
      files
          .sorted()
          .map(GuestResult::read)
          .forEach(
              result -> tests.add(DynamicTest.dynamicTest(result.name(), () -> replay(result))));
    }
    boolean ranTests = !tests.isEmpty();
    tests.add(
        DynamicTest.dynamicTest(
            "the guest ran tests to their end",
            () ->
                assertTrue(
                    status == 0 && ranTests, () -> "status=" + status + "\n" + guest.output())));
    return tests;
  }

  private static void replay(GuestResult result) {
    switch (result.status()) {
      case SUCCESSFUL -> {}
      case ABORTED -> Assumptions.abort(result.name() + ": " + result.detail());
      case FAILED -> throw new AssertionError(result.name() + ": " + result.detail());
    }
  }
}
