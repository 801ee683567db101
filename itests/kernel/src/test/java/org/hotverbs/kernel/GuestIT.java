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
   * Leaves to {@code .ci/long lab} the verbs driver's suite, whose code rxe's has covered, and some
   * tests that each spend a minute on starting the distribution.
   */
  private static final String USUAL_TESTS =
      "^(?!.*(VerbsConformanceInGuest|LibfabricConformanceInGuest|demoSwaps|aSoakOfAHundred"
          + "|pingpongIsAServer|aSoundHost|aMissingLibrary|aMissingProvider))";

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
