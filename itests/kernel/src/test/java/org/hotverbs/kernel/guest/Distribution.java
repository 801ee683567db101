package org.hotverbs.kernel.guest;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.hotverbs.kernel.Lab;
import org.hotverbs.kernel.Program;

/** Runs the built distribution. */
final class Distribution {
  static final Duration PATIENCE = Duration.ofMinutes(3);
  static final Path HOME = Lab.checkout().resolve("runtime/target/hotverbs");

  private Distribution() {}

  static Program start(Map<String, String> settings, String... arguments) {
    List<String> options = new ArrayList<>(Lab.QUICK_JVM);
    settings.forEach((key, value) -> options.add("-D" + key + "=" + value));
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "JAVA_HOME=" + System.getProperty("java.home"),
                "JAVA_OPTS=" + String.join(" ", options),
                HOME.resolve("bin/hotverbs").toString()));
    command.addAll(List.of(arguments));
    return Program.start(command);
  }
}
