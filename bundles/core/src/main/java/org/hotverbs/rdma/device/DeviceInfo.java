package org.hotverbs.rdma.device;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What is known about a device without opening it. An unknown value is null.
 *
 * @param name the name that the kernel or the operator gave it; it says nothing about the driver
 * @param nodeGuid four groups of hex digits, as in {@code 0a7f:bc12:45ef:d23b}
 * @param node the device file through which it is opened
 * @param obstacle why no driver could open it, such as a missing device file, with the fix
 * @param attributes further facts, under keys such as {@link #PARENT}
 */
public record DeviceInfo(
    String name,
    Subsystem subsystem,
    @Nullable String nodeGuid,
    @Nullable String firmware,
    @Nullable String boardId,
    @Nullable String hcaType,
    @Nullable PciInfo pci,
    @Nullable Integer numaNode,
    @Nullable Path node,
    @Nullable String obstacle,
    List<PortInfo> ports,
    Map<String, String> attributes) {

  /** Attribute: the network interface under a kernel software device. */
  public static final String PARENT = "parent";

  /** Attribute: the kernel's free-text description of the node. */
  public static final String DESCRIPTION = "node_desc";

  /** Attribute: the IP address, as a literal, that a {@link Subsystem#SOFTWARE} device binds. */
  public static final String ADDRESS = "address";

  /** Attribute: the UDP port of a {@link Subsystem#SOFTWARE} device; 0 asks for a free one. */
  public static final String UDP_PORT = "udp_port";

  /** Attribute: present on a {@link Subsystem#SOFTWARE} device that is only lent. */
  public static final String LENT = "lent";

  /** Attribute: the sysfs folder of a {@link Subsystem#UBCORE} device. */
  public static final String FOLDER = "sysfs";

  /** Attribute: the provider that a {@link Subsystem#UBCORE} device names, as in {@code udma}. */
  public static final String PROVIDER = "driver_name";

  /** Attribute: libfabric's provider, on a device that is driven through that library. */
  public static final String FABRIC_PROVIDER = "libfabric_provider";

  /** Where a device was found. */
  public enum Subsystem {
    /** The kernel's {@code class/infiniband}: InfiniBand, RoCE and iWARP. */
    INFINIBAND,
    /** A PCI function that a driver asked for, and that has no class of its own. */
    PCI,
    /** Made by an operator or a setting, and unknown to the kernel. */
    SOFTWARE,
    /** The kernel's {@code class/ubcore}: UnifiedBus devices, whose EIDs are listed as GIDs. */
    UBCORE,
    /** Known only to one of libfabric's providers. */
    LIBFABRIC
  }

  public DeviceInfo {
    ports = List.copyOf(ports);
    attributes = Map.copyOf(attributes);
  }

  public static Builder builder(String name, Subsystem subsystem) {
    return new Builder(name, subsystem);
  }

  public Builder toBuilder() {
    Builder copy =
        new Builder(name, subsystem)
            .nodeGuid(nodeGuid)
            .firmware(firmware)
            .boardId(boardId)
            .hcaType(hcaType)
            .pci(pci)
            .numaNode(numaNode)
            .node(node)
            .obstacle(obstacle)
            .ports(ports);
    attributes.forEach(copy::attribute);
    return copy;
  }

  /** Says whether it is an Elastic Fabric Adapter of AWS, whatever its name. */
  public boolean isEfa() {
    return subsystem == Subsystem.INFINIBAND
        && pci != null
        && ("efa".equals(pci.kernelDriver())
            || (pci.vendorId() == 0x1d0f && pci.deviceId() >> 4 == 0xefa));
  }

  public Optional<PortInfo> port(int number) {
    return ports.stream().filter(port -> port.number() == number).findFirst();
  }

  /** Collects a description; whatever is not set stays unknown. */
  public static final class Builder {
    private final String name;
    private final Subsystem subsystem;
    private final Map<String, String> attributes = new HashMap<>();
    private @Nullable String nodeGuid;
    private @Nullable String firmware;
    private @Nullable String boardId;
    private @Nullable String hcaType;
    private @Nullable PciInfo pci;
    private @Nullable Integer numaNode;
    private @Nullable Path node;
    private @Nullable String obstacle;
    private List<PortInfo> ports = List.of();

    private Builder(String name, Subsystem subsystem) {
      this.name = name;
      this.subsystem = subsystem;
    }

    public Builder nodeGuid(@Nullable String value) {
      nodeGuid = value;
      return this;
    }

    public Builder firmware(@Nullable String value) {
      firmware = value;
      return this;
    }

    public Builder boardId(@Nullable String value) {
      boardId = value;
      return this;
    }

    public Builder hcaType(@Nullable String value) {
      hcaType = value;
      return this;
    }

    public Builder pci(@Nullable PciInfo value) {
      pci = value;
      return this;
    }

    public Builder numaNode(@Nullable Integer value) {
      numaNode = value;
      return this;
    }

    public Builder node(@Nullable Path value) {
      node = value;
      return this;
    }

    public Builder obstacle(@Nullable String value) {
      obstacle = value;
      return this;
    }

    public Builder ports(List<PortInfo> value) {
      ports = value;
      return this;
    }

    /** Sets an attribute, or removes it if the value is null. */
    public Builder attribute(String key, @Nullable String value) {
      attributes.compute(key, (sameKey, old) -> value);
      return this;
    }

    public DeviceInfo build() {
      return new DeviceInfo(
          name,
          subsystem,
          nodeGuid,
          firmware,
          boardId,
          hcaType,
          pci,
          numaNode,
          node,
          obstacle,
          ports,
          attributes);
    }
  }
}
