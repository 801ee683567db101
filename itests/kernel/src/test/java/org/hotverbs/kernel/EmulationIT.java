package org.hotverbs.kernel;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The lab itself, where a fault would look like one of ours. */
class EmulationIT {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  @Test
  void patchedCodeRunsWholeAndUpToDate() {
    Lab.require();
    Path module = Lab.checkout().resolve("itests/kernel");
    String source = module.resolve("src/test/resources/patching.c").toString();
    String program = module.resolve("target/patching").toString();
    Program.start("gcc", "-O1", "-Wall", "-Werror", "-pthread", "-o", program, source)
        .succeed(TIMEOUT);
    Program.start(Lab.guest(TIMEOUT, List.of(program))).succeed(Lab.afterGuest(TIMEOUT));
  }
}
