package org.hotverbs.discovery;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/**
 * Reads UnifiedBus devices from {@code class/ubcore}, or from an old kernel's {@code class/uburma}.
 */
final class UbDevices {
  private static final String CONTROL_NODE = "ubcore";
  private static final List<Double> GBPS =
      List.of(0.01, 0.1, 1.0, 2.5, 5.0, 10.0, 14.0, 25.0, 40.0, 50.0, 100.0, 200.0, 400.0, 800.0);
  private static final List<Integer> MTUS = List.of(256, 512, 1024, 2048, 4096, 8192);
  private static final GidAddress UNSET = new GidAddress(0, 0);

  private final Path classes;
  private final Path nodes;

  UbDevices(Path sysfs, Path dev) {
    classes = sysfs.resolve("class");
    nodes = dev.resolve("uburma");
  }

  /**
   * Describes every device, taking EIDs from {@code known} as {@link Discovery#scan(Collection)}
   * says.
   */
  List<DeviceInfo> scan(Map<String, DeviceInfo> known) {
    Path current = classes.resolve("ubcore");
    return Sysfs.list(Files.isDirectory(current) ? current : classes.resolve("uburma")).stream()
        .filter(folder -> !Sysfs.name(folder).equals(CONTROL_NODE))
        .flatMap(
            folder -> Sysfs.folderKey(folder).map(key -> describe(folder, key, known)).stream())
        .toList();
  }

  private DeviceInfo describe(Path folder, String key, Map<String, DeviceInfo> known) {
    String name = Sysfs.name(folder);
    // Without the GUID: the folder appears before its attributes, and is the same device once they
    // do.
    String identity = key + "/" + name;
    Path node = nodes.resolve(name);
    return DeviceInfo.builder(name, DeviceInfo.Subsystem.UBCORE)
        .nodeGuid(Sysfs.text(folder.resolve("guid")).orElse(null))
        .numaNode(PciFunctions.numaNode(folder.resolve("device")).orElse(null))
        .node(node)
        .obstacle(
            Files.isDirectory(classes.resolve("uburma").resolve(name))
                ? Discovery.accessObstacle(node, "a udev rule that does")
                : "the kernel offers no uburma node for it: run 'modprobe uburma'")
        .ports(ports(folder, known.get(identity)))
        .attribute(Discovery.IDENTITY, identity)
        .attribute(DeviceInfo.FOLDER, folder.toString())
        .attribute(DeviceInfo.PROVIDER, Sysfs.text(folder.resolve("driver_name")).orElse(null))
        .build();
  }

  private static List<PortInfo> ports(Path device, @Nullable DeviceInfo known) {
    List<PortInfo> ports = new ArrayList<>();
    List<Gid> read = null;
    for (int number : numbered(device, "port")) {
      Path port = device.resolve("port" + number);
      PortInfo.State state =
          Sysfs.parse(port.resolve("state"), Ports::state).orElse(PortInfo.State.UNKNOWN);
      // No uevent tells of a first EID, so an empty table is always read again.
      List<Gid> eids =
          Optional.ofNullable(known)
              .flatMap(before -> before.port(number))
              .filter(before -> before.state() == state)
              .map(PortInfo::gids)
              .orElse(List.of());
      if (eids.isEmpty()) {
        read = read == null ? eids(device) : read;
        eids = read;
      }
      ports.add(
          new PortInfo(
              number,
              state,
              null,
              "UB",
              coded(port.resolve("active_speed"), GBPS, 0),
              null,
              coded(port.resolve("active_mtu"), MTUS, 1),
              eids));
    }
    return ports;
  }

  /** Returns the device's EIDs, which all its ports share. */
  private static List<Gid> eids(Path device) {
    String netdev = Sysfs.text(device.resolve("net_dev")).orElse(null);
    boolean old = !Files.isDirectory(device.resolve("eids"));
    List<Gid> eids = new ArrayList<>();
    for (int index : numbered(old ? device : device.resolve("eids"), "eid")) {
      Sysfs.parse(device.resolve(old ? "eid" + index + "/eid" : "eids/eid" + index), Ports::address)
          .filter(eid -> !eid.equals(UNSET))
          .ifPresent(eid -> eids.add(new Gid(index, eid, null, netdev)));
    }
    return eids;
  }

  private static int[] numbered(Path folder, String prefix) {
    Pattern pattern = Pattern.compile(prefix + "(\\d{1,9})");
    return Sysfs.list(folder).stream()
        .map(entry -> pattern.matcher(Sysfs.name(entry)))
        .filter(Matcher::matches)
        .mapToInt(name -> Integer.parseInt(name.group(1)))
        .sorted()
        .distinct()
        .toArray();
  }

  private static <T> @Nullable T coded(Path file, List<T> values, int firstCode) {
    return Sysfs.parse(file, Integer::parseInt)
        .map(code -> code - firstCode)
        .filter(index -> index >= 0 && index < values.size())
        .map(values::get)
        .orElse(null);
  }
}
