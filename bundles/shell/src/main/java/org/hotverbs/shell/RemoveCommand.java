package org.hotverbs.shell;

import org.hotverbs.manager.DeviceManager;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Pulls out a software device, flushing its queues.")
final class RemoveCommand extends RdmaCommand {
  @Parameters(paramLabel = "DEV", description = "The device's name.")
  String device = "";

  @Override
  void run(DeviceManager manager, Output output) {
    manager.remove(device);
    output.result(Documents.object("removed", device), () -> output.line("removed " + device));
  }
}
