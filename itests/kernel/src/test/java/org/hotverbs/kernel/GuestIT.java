package org.hotverbs.kernel;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs the tests of the package {@code guest}. Two guests share the work, because each is emulated
 * on one core.
 */
class GuestIT {
  /**
   * The verbs driver runs the code that rxe's suite has covered. {@code .ci/long lab} runs both.
   */
  private static final String USUAL_TESTS = "^(?!.*VerbsConformanceInGuest)";

  @BeforeAll
  static void requireLab() {
    Lab.require();
  }

  @TestFactory
  List<DynamicTest> inGuest() throws IOException {
    Path results = Guests.newResults();
    return Guests.run(
        2,
        Lab.java(
            GuestRunner.class,
            results.toString(),
            System.getProperty("lab.tests", USUAL_TESTS),
            "org.hotverbs.kernel.guest"),
        results);
  }
}
