package org.hotverbs.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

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
 * Has {@link GuestRunner} run the guest's tests, and reports each as its own. Two guests share the
 * work, because each is emulated on one core.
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
    List<String> command =
        Lab.guest(
            TIMEOUT,
            Lab.java(GuestRunner.class, results.toString(), System.getProperty("lab.tests", ".")));
    List<DynamicTest> tests = new ArrayList<>();
    try (Program first = Program.startVisibly(command);
        Program second = Program.startVisibly(command)) {
      for (Program guest : List.of(first, second)) {
        int status = guest.finish(Lab.afterGuest(TIMEOUT));
        tests.add(
            DynamicTest.dynamicTest(
                "a guest ran to its end", () -> assertEquals(0, status, guest::output)));
      }
    }

    List<GuestResult> reported;
    try (Stream<Path> files = Files.walk(results)) {
      reported = files.filter(Files::isRegularFile).sorted().map(GuestResult::read).toList();
    }
    for (GuestResult result : reported) {
      tests.add(DynamicTest.dynamicTest(result.name(), () -> replay(result)));
    }
    tests.add(
        DynamicTest.dynamicTest("the guests ran tests", () -> assertFalse(reported.isEmpty())));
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
