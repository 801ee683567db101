package org.hotverbs.shell;

import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceManager;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Plugs in a software device, which lasts as long as this runtime.")
final class AddCommand extends DeviceChange {
  @Parameters(
      index = "1",
      paramLabel = "ADDRESS[:PORT]",
      description =
          "An address of this host. The UDP port is 4791, as RoCE peers expect, unless given; 0 takes a free one.")
  String address = "";

  @Override
  void change(DeviceManager manager) {
    manager.add(device, Addresses.parse(address, Addresses.ROCE_PORT));
  }
}
