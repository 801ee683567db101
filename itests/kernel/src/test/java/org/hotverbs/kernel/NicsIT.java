package org.hotverbs.kernel;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;
import org.hotverbs.kernel.nics.Shim;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs the tests of the package {@code nics} in one JVM of JDK 25, which has the shim preloaded and
 * may pin no more than an ordinary user.
 */
class NicsIT {
  /** Each difference's own test, and the suites of one NIC. {@code .ci/long lab} runs them all. */
  private static final String USUAL_TESTS = "Differences|FatalEvents|Snapshots|ConnectXInGuest";

  @BeforeAll
  static void requireLab() {
    Lab.require();
    Tier.requirePrograms("kernel", "prlimit", "setpriv");
  }

  @TestFactory
  List<DynamicTest> asHardware() throws IOException {
    Optional<Path> jdk = jdk25();
    Tier.require("kernel", jdk.isPresent(), "JDK 25, under /usr/lib/jvm or at JDK25_HOME");
    Path results = Guests.newResults();
    List<String> command =
        new ArrayList<>(
            List.of(
                "prlimit",
                "--memlock=" + Shim.MEMLOCK_BYTES,
                "setpriv",
                "--bounding-set=-ipc_lock",
                "env",
                "LD_PRELOAD=" + Shim.compile()));
    command.addAll(
        Lab.java(
            jdk.orElseThrow(),
            GuestRunner.class,
            results.toString(),
            System.getProperty("lab.nics", USUAL_TESTS),
            Shim.class.getPackageName()));
    return Guests.run(1, command, results);
  }

  private static Optional<Path> jdk25() throws IOException {
    Optional<Path> chosen = Optional.ofNullable(System.getenv("JDK25_HOME")).map(Path::of);
    Path installed = Path.of("/usr/lib/jvm");
    if (chosen.isPresent() || !Files.isDirectory(installed)) {
      return chosen;
    }
    try (Stream<Path> jdks = Files.list(installed)) {
      return jdks.filter(jdk -> jdk.toString().contains("-25-") && Files.isDirectory(jdk))
          .findFirst();
    }
  }
}
