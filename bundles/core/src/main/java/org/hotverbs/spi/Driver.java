package org.hotverbs.spi;

import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PciMatch;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A driver, published as an OSGi service and through {@link ServiceLoader}. Any thread may call it.
 * It keeps no state of any device: that is the {@link Session}'s.
 */
@ConsumerType
public interface Driver {
  /** The bid of a driver that does not serve the device. */
  int NO_BID = 0;

  /** The bid of a driver that serves a whole class of devices. */
  int GENERIC_BID = 10;

  /** The bid of a driver that was written for this device. */
  int SPECIFIC_BID = 100;

  /** Returns the name that operators use. Two drivers of one name are versions of each other. */
  String name();

  /**
   * Tries what the driver needs, such as its library, and says what is missing and how to get it.
   */
  default Optional<String> unavailableReason() {
    return Optional.empty();
  }

  /** As {@link #unavailableReason()}, for a driver whose needs differ from device to device. */
  default Optional<String> unavailableReason(DeviceInfo device) {
    return unavailableReason();
  }

  /**
   * Names the PCI functions that are to be listed as devices, though the kernel has no class for
   * them.
   */
  default Set<PciMatch> pciDevices() {
    return Set.of();
  }

  /** Says how well the driver suits a device, from its description alone. The highest bid wins. */
  int bid(DeviceInfo device);

  /**
   * Makes an idle session, without touching the device, which another driver may be serving. Do all
   * slow work here (load classes, look up symbols, start threads) so that none falls into a pause.
   */
  Session newSession(DeviceInfo device);

  /**
   * Describes devices that the driver can open at will and that nobody else uses. Before a swap to
   * this driver, the manager runs traffic on each, so that the JVM has compiled the driver by then.
   * That pays for a driver that does much of its work in Java.
   */
  default List<DeviceInfo> warmUpDevices() {
    return List.of();
  }
}
