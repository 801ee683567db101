package org.hotverbs.rdma;

import java.util.Map;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A device that has a driver. It stays valid through swaps, and is dead once the device has been
 * removed or unbound. In OSGi each is a service. Thread-safe.
 */
@ProviderType
public interface RdmaDevice {
  /** Service property: {@link #name()}. */
  String NAME_PROPERTY = "rdma.name";

  /** Service property: the node GUID, if known. */
  String GUID_PROPERTY = "rdma.guid";

  /** Service property: {@link #driver()}. */
  String DRIVER_PROPERTY = "rdma.driver";

  /** Service property: the NUMA node, as an {@code Integer}, if known. */
  String NUMA_PROPERTY = "rdma.numa";

  /** Service property: the numbers of the active ports, as a list of {@code Integer}. */
  String ACTIVE_PORTS_PROPERTY = "rdma.ports.active";

  String name();

  /** Returns the name of the driver that serves the device now. */
  String driver();

  /** Returns the latest description. */
  DeviceInfo info();

  Capabilities capabilities();

  /** Reads a port's counters, under the kernel's or the driver's names. Values are unsigned. */
  Map<String, Long> counters(int port);

  /** Opens a context on the first active port, with that port's default address. */
  default RdmaContext open() {
    return open(ContextOptions.builder().build());
  }

  RdmaContext open(ContextOptions options);
}
