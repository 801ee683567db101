package org.hotverbs.manager;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/** A manager as the read-only MBean {@code org.hotverbs:type=Devices}. */
@ProviderType
public interface DevicesMXBean {
  /** A device, with its driver or the reason why it has none. */
  record Device(String name, @Nullable String driver, @Nullable String reason, List<Port> ports) {}

  /** A port, with the counters of {@link DeviceManager#counters}. */
  record Port(int number, String state, Map<String, Long> counters) {}

  List<Device> getDevices();

  List<DriverStatus> getDrivers();

  /** Returns how often each kind of device event has happened. */
  Map<String, Long> getEventCounts();
}
