package org.hotverbs.discovery;

import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.rdma.device.PciMatch;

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

  static Optional<DeviceInfo> describe(Path folder, Set<PciMatch> wanted) {
    // Most functions are ruled out by one small file.
    int vendor = Sysfs.parse(folder.resolve("vendor"), Integer::decode).orElse(0);
    if (wanted.stream().noneMatch(match -> match.vendorId() == vendor)) {
      return Optional.empty();
    }
    String address = Sysfs.name(folder);
    return read(folder)
        .flatMap(
            pci ->
                wanted.stream()
                    .filter(match -> match.matches(pci))
                    .findFirst()
                    .map(
                        match ->
                            DeviceInfo.builder(
                                    match.namePrefix() + "_" + address, DeviceInfo.Subsystem.PCI)
                                .pci(
                                    new PciInfo(
                                        address,
                                        pci.vendorId(),
                                        pci.deviceId(),
                                        pci.kernelDriver()))
                                .numaNode(numaNode(folder).orElse(null))
                                .attribute(
                                    Discovery.IDENTITY,
                                    address + Sysfs.folderKey(folder).orElse(""))
                                .build()));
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
