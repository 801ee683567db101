package org.hotverbs.shell;

import org.hotverbs.manager.DeviceManager;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description = "Takes a device from its driver, flushing its queues, until it is bound again.")
final class UnbindCommand extends DeviceChange {
  @Parameters(index = "0", paramLabel = "DEV", description = "The device's name.")
  String device = "";

  @Override
  String device() {
    return device;
  }

  @Override
  void change(DeviceManager manager) {
    manager.unbind(device);
  }
}
