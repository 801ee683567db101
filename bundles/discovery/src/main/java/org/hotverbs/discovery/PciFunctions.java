package org.hotverbs.discovery;

import java.nio.file.Path;
import java.util.Optional;
import org.hotverbs.rdma.device.PciInfo;

/** Reads the sysfs folder of a PCI function. */
final class PciFunctions {
  private PciFunctions() {}

  static Optional<PciInfo> read(Path folder) {
    Optional<Integer> vendor = Sysfs.parse(folder.resolve("vendor"), Integer::decode);
    Optional<Integer> device = Sysfs.parse(folder.resolve("device"), Integer::decode);
    if (vendor.isEmpty() || device.isEmpty()) {
      return Optional.empty();
    }
    String uevent = Sysfs.text(folder.resolve("uevent")).orElse("");
    return Optional.of(
        new PciInfo(
            value(uevent, "PCI_SLOT_NAME=").or(() -> Sysfs.linkName(folder)).orElse(null),
            vendor.get(),
            device.get(),
            value(uevent, "DRIVER=")
                .or(() -> Sysfs.linkName(folder.resolve("driver")))
                .orElse(null)));
  }

  static Optional<Integer> numaNode(Path folder) {
    return Sysfs.parse(folder.resolve("numa_node"), Integer::parseInt).filter(node -> node >= 0);
  }

  private static Optional<String> value(String uevent, String key) {
    return uevent
        .lines()
        .map(String::strip)
        .filter(line -> line.startsWith(key))
        .map(line -> line.substring(key.length()))
        .findFirst();
  }
}
