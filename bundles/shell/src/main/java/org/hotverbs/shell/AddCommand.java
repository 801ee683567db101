package org.hotverbs.shell;

import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceManager;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Plugs in a software device, which a daemon keeps through restarts. In any other runtime it lasts until that ends.")
final class AddCommand extends DeviceChange {
  @Parameters(index = "0", paramLabel = "NAME", description = "A name for the new device.")
  String device = "";

  @Parameters(
      index = "1",
      paramLabel = "ADDRESS[:PORT]",
      description =
          "An address of this host. The UDP port is 4791, as RoCE peers expect, unless given; 0 takes a free one.")
  String address = "";

  @Override
  String device() {
    return device;
  }

  @Override
  void change(DeviceManager manager) {
    manager.add(device, Addresses.parse(address, Addresses.ROCE_PORT));
  }
}
