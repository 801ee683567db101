package org.hotverbs.shell;

import java.io.IOException;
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

  abstract void run(DeviceManager manager, Output output) throws IOException, InterruptedException;

  static int within(String option, int value, int min, int max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          option + " must be from " + min + " to " + max + ", not " + value);
    }
    return value;
  }
}
