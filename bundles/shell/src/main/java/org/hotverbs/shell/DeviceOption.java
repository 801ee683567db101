package org.hotverbs.shell;

import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaDevice;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that picks a device. */
final class DeviceOption {
  @Option(
      names = {"-d", "--device"},
      paramLabel = "DEV",
      description =
          "The device. Default: an active one of the kernel's, or else a software device.")
  @Nullable String name;

  RdmaDevice in(DeviceManager manager) {
    return name == null ? manager.defaultDevice() : manager.device(name);
  }
}
