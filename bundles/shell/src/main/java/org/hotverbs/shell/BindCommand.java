package org.hotverbs.shell;

import org.hotverbs.manager.DeviceManager;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Gives a device to a driver, whatever the bids. Connections are kept.")
final class BindCommand extends DeviceChange {
  @Parameters(index = "0", paramLabel = "DEV", description = "The device's name.")
  String device = "";

  @Parameters(index = "1", paramLabel = "DRIVER", description = "One of the device's candidates.")
  String driver = "";

  @Override
  String device() {
    return device;
  }

  @Override
  void change(DeviceManager manager) {
    manager.bind(device, driver);
  }
}
