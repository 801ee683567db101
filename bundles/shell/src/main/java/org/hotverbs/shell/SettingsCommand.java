package org.hotverbs.shell;

import org.hotverbs.manager.DeviceManager;
import picocli.CommandLine.Command;

@Command(
    description =
        "Shows the settings that are not at their defaults, and what is wrong in their files.")
final class SettingsCommand extends RdmaCommand {
  @Override
  void run(DeviceManager manager, Output output) {
    Installation.Report report = installation.settings();
    output.result(
        Documents.object("settings", report.values(), "problems", report.problems()),
        () -> {
          report.values().forEach((key, value) -> output.line(key + " = " + value));
          report.problems().forEach(output::progress);
        });
    if (!report.problems().isEmpty()) {
      throw new CommandFailed(CommandFailed.FAILURE, "some settings were not applied");
    }
  }
}
