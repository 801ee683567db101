package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Takes one round of soaks: without swaps, with them, and with them but with no warm-up. */
final class SwapSuite {
  private static final String SOAK = "rdma:soak --json --qps 64 --seconds ";
  private static final int SWAPS = 3;
  private static final int SECONDS = 5 * (SWAPS + 1);

  private final Path checkout;
  private final Samples.Recorder samples;

  SwapSuite(Path checkout, Samples.Recorder samples) {
    this.checkout = checkout;
    this.samples = samples;
  }

  void run() throws IOException {
    soak("steady", 0, Map.of());
    soak("swap", SWAPS, Map.of());
    soak("cold", SWAPS, Shell.withJavaOption("-Dhotverbs.swap.warmup.millis=0"));
  }

  private void soak(String name, int swaps, Map<String, String> environment) throws IOException {
    try (Shell shell = new Shell(List.of(), checkout, environment)) {
      shell.run(SOAK + 3); // The gaps of a JVM's first seconds are no swap's.
      String json = shell.run(SOAK + SECONDS + " --swaps " + swaps);
      if (!json.contains("\"error\": null")) {
        throw new IOException("the soak failed:\n" + json);
      }
      samples.record(name + ".gap", Shell.field(json, "longestGapMicros") / 1000);
      samples.record(name + ".completed", Shell.field(json, "completed"));
      if (swaps > 0) {
        samples.record(name + ".recovery", Shell.field(json, "medianMillis"));
        samples.record(name + ".loading", Shell.field(json, "percentWhileLoading"));
      }
    }
  }
}
