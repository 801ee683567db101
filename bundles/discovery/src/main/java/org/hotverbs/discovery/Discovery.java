package org.hotverbs.discovery;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PciMatch;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/**
 * Reads devices from a sysfs tree. A file that is missing or odd yields an unknown value, never an
 * exception. If the process has no descriptor to read with, a call throws an {@code RdmaException}
 * of the kind {@code EXHAUSTED} rather than report fewer devices. Thread-safe.
 */
public final class Discovery {
  /** Attribute: tells a device from an earlier one of the same name, and survives a rename. */
  public static final String IDENTITY = "identity";

  private static final int MAX_ATTEMPTS = 5;
  private static final List<String> COUNTER_FOLDERS =
      List.of("hw_counters", "counters_ext", "counters");

  private final Path devices;
  private final Path verbsNodes;
  private final Path pciFunctions;
  private final Path dev;
  private final UbDevices ubDevices;

  /**
   * Reads from the roots of sysfs and of the device files, normally {@code /sys} and {@code /dev}.
   */
  public Discovery(Path sysfs, Path dev) {
    this.devices = sysfs.resolve("class/infiniband");
    this.verbsNodes = sysfs.resolve("class/infiniband_verbs");
    this.pciFunctions = sysfs.resolve("bus/pci/devices");
    this.dev = dev;
    this.ubDevices = new UbDevices(sysfs, dev);
  }

  /** Describes every device, sorted by name. */
  public List<DeviceInfo> scan() {
    return scan(List.of());
  }

  /**
   * Describes every device, but takes the address tables (up to 1,024 files a port) from {@code
   * known} where the device is the same and the port's state has not changed.
   */
  public List<DeviceInfo> scan(Collection<DeviceInfo> known) {
    Map<String, DeviceInfo> byIdentity = new HashMap<>();
    known.forEach(device -> byIdentity.put(identityOf(device), device));
    List<Path> folders = Sysfs.list(devices);
    for (int attempt = 1; ; attempt++) {
      List<DeviceInfo> found = describeAll(folders, byIdentity);
      // A device that is renamed while it is being read would seem to have gone.
      List<Path> afterwards = Sysfs.list(devices);
      if (afterwards.equals(folders) || attempt == MAX_ATTEMPTS) {
        return found;
      }
      folders = afterwards;
    }
  }

  private List<DeviceInfo> describeAll(List<Path> folders, Map<String, DeviceInfo> byIdentity) {
    Map<String, String> nodes = nodesByDevice(verbsNodes);
    List<DeviceInfo> found = new ArrayList<>();
    for (Path folder : folders) {
      Sysfs.folderKey(folder).ifPresent(key -> found.add(describe(folder, key, nodes, byIdentity)));
    }
    found.addAll(ubDevices.scan(byIdentity));
    found.sort(Comparator.comparing(DeviceInfo::name));
    return found;
  }

  /** Describes the PCI functions that match, each named by its prefix and its address. */
  public List<DeviceInfo> scanPci(Set<PciMatch> wanted) {
    return wanted.isEmpty()
        ? List.of()
        : Sysfs.list(pciFunctions).stream()
            .flatMap(folder -> PciFunctions.describe(folder, wanted).stream())
            .toList();
  }

  public static String identityOf(DeviceInfo device) {
    return device.attributes().getOrDefault(IDENTITY, device.name());
  }

  /** Reads a port's counters as unsigned values, leaving out those that cannot be read. */
  public Map<String, Long> counters(String device, int port) {
    Map<String, Long> counters = new TreeMap<>();
    Path folder = devices.resolve(device).resolve("ports").resolve(Integer.toString(port));
    for (String kind : COUNTER_FOLDERS) {
      for (Path file : Sysfs.list(folder.resolve(kind))) {
        Sysfs.parse(file, Long::parseUnsignedLong)
            .ifPresent(value -> counters.put(Sysfs.name(file), value));
      }
    }
    counters.remove("lifespan"); // A setting, not a counter.
    return counters;
  }

  /** Returns the network interfaces that belong to a device's port, such as {@code ib0}. */
  public Set<String> interfacesOf(DeviceInfo device, PortInfo port) {
    Set<String> names = new TreeSet<>();
    port.gids().stream().map(Gid::netdev).filter(Objects::nonNull).forEach(names::add);
    for (Path net : Sysfs.list(devices.resolve(device.name()).resolve("device/net"))) {
      // dev_port counts a function's ports from 0.
      if (Sysfs.parse(net.resolve("dev_port"), Integer::parseInt).orElse(0) + 1 == port.number()) {
        names.add(Sysfs.name(net));
      }
    }
    return names;
  }

  private DeviceInfo describe(
      Path folder, String key, Map<String, String> nodes, Map<String, DeviceInfo> known) {
    String name = Sysfs.name(folder);
    String guid = Sysfs.text(folder.resolve("node_guid")).orElse(null);
    String identity = key + "/" + guid;
    String nodeName =
        nodes.containsKey(name)
            ? nodes.get(name)
            : nodesByDevice(folder.resolve("device/infiniband_verbs")).get(name);
    Path node = nodeName == null ? null : dev.resolve("infiniband").resolve(nodeName);
    return DeviceInfo.builder(name, DeviceInfo.Subsystem.INFINIBAND)
        .nodeGuid(guid)
        .firmware(Sysfs.text(folder.resolve("fw_ver")).orElse(null))
        .boardId(Sysfs.text(folder.resolve("board_id")).orElse(null))
        .hcaType(Sysfs.text(folder.resolve("hca_type")).orElse(null))
        .pci(PciFunctions.read(folder.resolve("device")).orElse(null))
        .numaNode(PciFunctions.numaNode(folder.resolve("device")).orElse(null))
        .node(node)
        .obstacle(obstacle(node))
        .ports(Ports.read(folder.resolve("ports"), known.get(identity)))
        .attribute(IDENTITY, identity)
        .attribute(DeviceInfo.PARENT, Sysfs.text(folder.resolve("parent")).orElse(null))
        .attribute(DeviceInfo.DESCRIPTION, Sysfs.text(folder.resolve("node_desc")).orElse(null))
        .attribute("node_type", Sysfs.text(folder.resolve("node_type")).orElse(null))
        .build();
  }

  private static Map<String, String> nodesByDevice(Path folder) {
    Map<String, String> nodes = new HashMap<>();
    for (Path node : Sysfs.list(folder)) {
      Sysfs.text(node.resolve("ibdev")).ifPresent(device -> nodes.put(device, Sysfs.name(node)));
    }
    return nodes;
  }

  private static @Nullable String obstacle(@Nullable Path node) {
    if (node == null) {
      return "the kernel offers no uverbs node for it: run 'modprobe ib_uverbs'";
    }
    return accessObstacle(node, "rdma-core's udev rules");
  }

  static @Nullable String accessObstacle(Path node, String rules) {
    if (!Files.exists(node)) {
      return node
          + " is missing: in a container, pass it in, as with '--device "
          + node
          + "'; on a host, mount /dev as a devtmpfs";
    }
    if (!Files.isReadable(node) || !Files.isWritable(node)) {
      return node
          + " may not be opened by this user: run 'chmod a+rw "
          + node
          + "', or install "
          + rules;
    }
    return null;
  }
}
