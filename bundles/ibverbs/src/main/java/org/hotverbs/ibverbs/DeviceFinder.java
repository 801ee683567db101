package org.hotverbs.ibverbs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PciInfo;

/** Finds a described device among those that libibverbs lists, and opens it. */
final class DeviceFinder {
  private static final String NODE_TYPE = "node_type";
  private static final String IWARP_NODE = "4:";
  private static final Path KERNEL_DEVICES = Path.of("/sys/class/infiniband");

  /**
   * One entry of the library's list.
   *
   * @param name as it was when the library first saw the device, which may have been renamed since
   * @param node the name of its device file
   */
  record Listed(long pointer, String name, String node, long guid) {}

  private DeviceFinder() {}

  /** Returns a new {@code ibv_context}. */
  static long open(Libibverbs verbs, DeviceInfo wanted, Quirks quirks) {
    if (wanted.attributes().getOrDefault(NODE_TYPE, "").startsWith(IWARP_NODE)) {
      throw iwarp(wanted);
    }
    long list = verbs.getDeviceList.create(0, 0, 0);
    if (list < 0) {
      throw Errno.failure(
          "ibv_get_device_list", (int) list, "libibverbs needs the kernel module ib_uverbs");
    }
    try {
      long device =
          choose(read(verbs, list), wanted)
              .orElseThrow(() -> notListed(wanted, quirks, KERNEL_DEVICES))
              .pointer();
      int transport = Raw.getInt(device + IbvDevice.TRANSPORT_TYPE);
      if (transport == Ibv.TRANSPORT_IWARP) {
        throw iwarp(wanted);
      }
      if (transport != Ibv.TRANSPORT_IB) {
        throw new RdmaException(
            RdmaException.Kind.UNSUPPORTED,
            "the device is neither InfiniBand nor RoCE: device="
                + wanted.name()
                + " transport="
                + transport);
      }
      long context = verbs.openDevice.create(device, 0, 0);
      if (context < 0) {
        throw Errno.failure(
            "ibv_open_device",
            (int) context,
            "this user must be able to read and write /dev/infiniband/"
                + Raw.getString(device + IbvDevice.DEV_NAME));
      }
      return context;
    } finally {
      verbs.freeDeviceList.call(list);
    }
  }

  /**
   * Picks by GUID, since a name can change, pass to another device or come from another host's
   * sysfs. Where devices share a GUID, as those on VLANs of one interface do, the device file
   * decides, and then the name.
   */
  static Optional<Listed> choose(List<Listed> listed, DeviceInfo wanted) {
    Path file = wanted.node();
    String node = file == null ? "" : String.valueOf(file.getFileName());
    Predicate<Listed> sameNode = one -> one.node().equals(node);
    Predicate<Listed> sameName = one -> one.name().equals(wanted.name());
    long guid = guidOf(wanted);
    if (guid == 0) {
      return listed.stream().filter(sameNode.and(sameName)).findFirst();
    }
    List<Listed> alike = listed.stream().filter(one -> one.guid() == guid).toList();
    if (alike.size() == 1) {
      return Optional.of(alike.get(0));
    }
    return alike.stream()
        .filter(sameNode)
        .findFirst()
        .or(() -> alike.stream().filter(sameName).findFirst());
  }

  /** Returns the node GUID, or 0 if it is unknown. */
  static long guidOf(DeviceInfo device) {
    String text = device.nodeGuid();
    return text != null && text.matches("\\p{XDigit}{4}(:\\p{XDigit}{4}){3}")
        ? HexFormat.fromHexDigitsToLong(text.replace(":", ""))
        : 0;
  }

  /** Says why the library does not list a device: only the kernel's own list can tell. */
  static RdmaException notListed(DeviceInfo wanted, Quirks quirks, Path kernelDevices) {
    String device = "device=" + wanted.name() + " guid=" + wanted.nodeGuid();
    if (!kernelHas(wanted, kernelDevices)) {
      return new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "this host has no such device; it was removed, or its description comes from another host: "
              + device);
    }
    PciInfo pci = wanted.pci();
    String provider =
        quirks
            .provider()
            .map(name -> "its " + name + " provider")
            .orElse(
                pci == null || pci.kernelDriver() == null
                    ? "a provider"
                    : "a provider for " + pci.kernelDriver());
    return new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        "libibverbs lacks "
            + provider
            + ", or access to /dev/infiniband: "
            + device
            + "; install ibverbs-providers (Debian, Ubuntu) or libibverbs (RPM)");
  }

  private static boolean kernelHas(DeviceInfo wanted, Path kernelDevices) {
    try {
      return Files.readString(kernelDevices.resolve(wanted.name()).resolve("node_guid"))
          .strip()
          .equals(wanted.nodeGuid());
    } catch (IOException | InvalidPathException absent) {
      return false;
    }
  }

  private static List<Listed> read(Libibverbs verbs, long list) {
    List<Listed> listed = new ArrayList<>();
    for (long entry = list; Raw.getLong(entry) != 0; entry += Long.BYTES) {
      long device = Raw.getLong(entry);
      listed.add(
          new Listed(
              device,
              Raw.getString(device + IbvDevice.NAME),
              Raw.getString(device + IbvDevice.DEV_NAME),
              Long.reverseBytes(verbs.getDeviceGuid.call(device))));
    }
    return listed;
  }

  private static RdmaException iwarp(DeviceInfo device) {
    return new RdmaException(
        RdmaException.Kind.UNSUPPORTED,
        "an iWARP device is not served: this driver connects queue pairs as InfiniBand and RoCE do, also under RDMA CM: device="
            + device.name()
            + "; switch it to RoCE if it can do both");
  }
}
