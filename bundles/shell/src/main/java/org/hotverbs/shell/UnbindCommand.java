package org.hotverbs.shell;

import org.hotverbs.manager.DeviceManager;
import picocli.CommandLine.Command;

@Command(
    description = "Takes a device from its driver, flushing its queues, until it is bound again.")
final class UnbindCommand extends DeviceChange {
  @Override
  void change(DeviceManager manager) {
    manager.unbind(device);
  }
}
