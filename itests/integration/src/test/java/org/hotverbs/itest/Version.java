package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.conformance.Tier;

/** Whose jars a process runs. */
enum Version {
  FIRST,
  RELEASED,
  CURRENT;

  private static final String TIER = "released version";

  private static final Map<Version, Path> BUILT = new ConcurrentHashMap<>();

  /** Builds an earlier release from git history, once. */
  Path distribution() {
    return this == CURRENT ? Checkout.DISTRIBUTION : BUILT.computeIfAbsent(this, Version::build);
  }

  String launcher() {
    return distribution().resolve("bin/hotverbs").toString();
  }

  private String commit() throws IOException {
    Matcher named =
        Pattern.compile("(?m)^\\.ci/api (\\w+)$")
            .matcher(Files.readString(Checkout.ROOT.resolve(".ci/run")));
    assertTrue(named.find(), ".ci/run names the released commit");
    return this == FIRST ? "04fb962" : named.group(1);
  }

  private Path build() {
    Tier.requirePrograms(TIER, "git", "bash", "tar");
    try {
      Path logs = Checkout.ROOT.resolve("itests/integration/target");
      List<String> lookUp =
          List.of("git", "-C", Checkout.ROOT.toString(), "cat-file", "-e", commit() + "^{commit}");
      Tier.require(
          TIER,
          Program.start(logs, lookUp).finish().status() == 0,
          "commit " + commit() + ": clone with git, or run git fetch --unshallow");
      String built =
          Program.start(logs, List.of(Checkout.ROOT.resolve(".ci/released").toString(), commit()))
              .finish(Duration.ofMinutes(9))
              .succeeded()
              .out();
      return Path.of(built.strip(), "hotverbs");
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
