package org.hotverbs.kernel.guest;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.kernel.Program;

/** Counts what a swap could leave behind in another JVM. */
final class Footprint {
  private static final Pattern LOADERS =
      Pattern.compile("(\\d+) +\\d+ +\\S+\\$BundleClassLoader\\s");

  private Footprint() {}

  static Map<String, Long> of(long pid) throws IOException {
    // Taking the histogram collects garbage first.
    String histogram =
        Program.start(
                System.getProperty("java.home") + "/bin/jcmd",
                Long.toString(pid),
                "GC.class_histogram")
            .succeed(Distribution.PATIENCE);
    Matcher loaders = LOADERS.matcher(histogram);
    assertTrue(loaders.find(), histogram);
    Path process = Path.of("/proc/" + pid);
    try (Stream<Path> descriptors = Files.list(process.resolve("fd"));
        Stream<Path> threads = Files.list(process.resolve("task"))) {
      return Map.of(
          "class loaders", Long.parseLong(loaders.group(1)),
          "descriptors", descriptors.count(),
          "threads", threads.filter(Footprint::isOurs).count(),
          "device mappings",
              Files.readAllLines(process.resolve("maps")).stream()
                  .filter(line -> line.contains("/dev/infiniband"))
                  .count());
    }
  }

  private static boolean isOurs(Path thread) {
    try {
      return Files.readString(thread.resolve("comm")).startsWith("hotverbs-");
    } catch (IOException ended) {
      return false;
    }
  }
}
