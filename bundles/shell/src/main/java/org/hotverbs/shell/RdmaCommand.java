package org.hotverbs.shell;

import java.io.IOException;
import java.time.Duration;
import org.hotverbs.manager.DeviceManager;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What every command has. */
@Command(sortOptions = false, usageHelpWidth = 90)
abstract class RdmaCommand {
  @Option(names = "--json", order = 98, description = "Print one JSON document.")
  boolean json;

  @Option(
      names = {"-h", "--help"},
      order = 99,
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  Installation installation = Installation.NONE;

  abstract void run(DeviceManager manager, Output output) throws IOException, InterruptedException;

  static Duration interval(double seconds) {
    if (!(seconds >= 0.1 && seconds <= 3600)) {
      throw new IllegalArgumentException("--interval must be from 0.1 to 3600, not " + seconds);
    }
    return Duration.ofMillis(Math.round(seconds * 1000));
  }

  static int within(String option, int value, int min, int max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          option + " must be from " + min + " to " + max + ", not " + value);
    }
    return value;
  }
}
