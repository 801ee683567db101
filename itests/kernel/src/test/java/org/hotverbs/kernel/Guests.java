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
import org.junit.jupiter.api.DynamicTest;

/** Boots guests that run {@link GuestRunner}, and reports each of their tests as its own. */
final class Guests {
  private static final Duration TIMEOUT = Duration.ofMinutes(30);

  private Guests() {}

  /** Returns an empty folder in which a guest's writes reach the host. */
  static Path newResults() throws IOException {
    return Files.createTempDirectory(
        Lab.checkout().resolve("itests/kernel/target"), "guest-results");
  }

  static List<DynamicTest> run(int count, List<String> runner, Path results) throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    List<Program> guests = new ArrayList<>();
    try {
      while (guests.size() < count) {
        guests.add(Program.startVisibly(Lab.guest(TIMEOUT, runner)));
      }
      for (Program guest : guests) {
        int status = guest.finish(Lab.afterGuest(TIMEOUT));
        tests.add(
            DynamicTest.dynamicTest(
                "a guest ran to its end", () -> assertEquals(0, status, guest::output)));
      }
    } finally {
      guests.forEach(Program::close);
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
