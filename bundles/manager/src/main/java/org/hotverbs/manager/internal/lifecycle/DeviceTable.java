package org.hotverbs.manager.internal.lifecycle;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.jspecify.annotations.Nullable;

/**
 * The devices and the drivers that there are. Both change under the life cycle's lock, and may be
 * read without it.
 */
final class DeviceTable {
  private static final String SOFTWARE_KEY = "software:";

  final List<DriverEntry> drivers = new CopyOnWriteArrayList<>();
  // By identity, since a device keeps its connections through a rename.
  private final Map<String, ManagedDevice> devices = new ConcurrentHashMap<>();
  private final ManagerContext managerContext;
  private volatile boolean closed;

  DeviceTable(ManagerContext managerContext) {
    this.managerContext = managerContext;
  }

  /** Takes what a scan has found, by identity. */
  void update(Map<String, DeviceInfo> found, Runnable requestScan) {
    // Removals come first: one may free a name, and the kernel may be waiting for it.
    for (String key : List.copyOf(devices.keySet())) {
      if (!key.startsWith(SOFTWARE_KEY) && !found.containsKey(key)) {
        forget(key, "it left sysfs");
      }
    }
    devices.forEach(
        (key, device) ->
            Optional.ofNullable(found.remove(key))
                .ifPresentOrElse(device::update, device::describe));
    found.forEach((key, info) -> adopt(key, info, requestScan));
    reconcileAll(null);
  }

  ManagedDevice adoptSoftware(DeviceInfo info, Runnable requestScan) {
    return adopt(SOFTWARE_KEY + info.name(), info, requestScan);
  }

  void forgetSoftware(String name, String detail) {
    if (devices.containsKey(SOFTWARE_KEY + name)) {
      forget(SOFTWARE_KEY + name, detail);
    }
  }

  /** Says whether it is a software device that is still plugged in. */
  boolean isSoftware(ManagedDevice device) {
    return devices.get(SOFTWARE_KEY + device.name()) == device;
  }

  boolean hasHardware() {
    return devices.keySet().stream().anyMatch(key -> !key.startsWith(SOFTWARE_KEY));
  }

  boolean hasNamed(String name) {
    return all().anyMatch(device -> device.name().equals(name));
  }

  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
    all().forEach(device -> device.release("the device manager has stopped"));
    devices.clear();
    drivers.clear();
  }

  ManagedDevice named(String name) {
    requireRunning();
    return all()
        .filter(device -> device.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new RdmaException(
                    RdmaException.Kind.UNAVAILABLE,
                    "there is no device "
                        + name
                        + "; the devices are "
                        + all().map(ManagedDevice::name).toList()));
  }

  /** Returns the best copy of a driver for a device. The caller holds the lock. */
  DriverEntry bidder(ManagedDevice device, String driver) {
    List<DriverEntry> bidders = device.bidders(drivers);
    return bidders.stream()
        .filter(entry -> entry.name().equals(driver))
        .findFirst()
        .orElseThrow(
            () ->
                new RdmaException(
                    RdmaException.Kind.UNAVAILABLE,
                    (drivers.stream().anyMatch(entry -> entry.name().equals(driver))
                            ? "driver " + driver + " does not serve " + device.name()
                            : "there is no driver " + driver)
                        + "; those for "
                        + device.name()
                        + " are "
                        + bidders.stream().map(DriverEntry::name).distinct().toList()));
  }

  DriverStatus statusOf(DriverEntry entry) {
    return new DriverStatus(
        entry.name(),
        entry.origin().version(),
        entry.origin().bundleId(),
        servedBy(entry),
        Sessions.unavailableReason(managerContext, entry).orElse(null));
  }

  List<String> servedBy(DriverEntry entry) {
    return all()
        .filter(device -> device.driver().orElse(null) == entry)
        .map(ManagedDevice::name)
        .toList();
  }

  void reconcileAll(@Nullable DriverEntry arrival) {
    all().forEach(device -> device.reconcile(drivers, arrival));
  }

  Stream<ManagedDevice> all() {
    return devices.values().stream().sorted(Comparator.comparing(ManagedDevice::name));
  }

  void requireRunning() {
    if (closed) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the device manager has stopped");
    }
  }

  private ManagedDevice adopt(String key, DeviceInfo info, Runnable requestScan) {
    ManagedDevice device = new ManagedDevice(managerContext, info, requestScan);
    devices.put(key, device);
    managerContext
        .events()
        .add(
            DeviceEvent.Kind.ADDED,
            info.name(),
            key.startsWith(SOFTWARE_KEY) ? "a software device" : "found in sysfs");
    return device;
  }

  private void forget(String key, String detail) {
    ManagedDevice device = Objects.requireNonNull(devices.remove(key));
    device.release(device.name() + " was removed");
    managerContext.events().add(DeviceEvent.Kind.REMOVED, device.name(), detail);
  }
}
