package org.hotverbs.manager.internal.lifecycle;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.handles.Binding;
import org.hotverbs.rdma.DeviceLoan;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;

/**
 * The way into a manager's life cycle: each change takes its lock here, and goes to the part that
 * makes it.
 */
public final class Lifecycle implements AutoCloseable {
  final ManagerContext managerContext;
  final DeviceTable devices;
  private final DeviceScanner scanner;
  private final SoftwareDevices software;
  private final Lender lender;

  public Lifecycle(ManagerContext managerContext) {
    this.managerContext = managerContext;
    devices = new DeviceTable(managerContext);
    scanner = new DeviceScanner(managerContext, devices);
    software = new SoftwareDevices(managerContext, devices, scanner::requestScan);
    lender = new Lender(managerContext, devices, software);
  }

  public ManagerContext managerContext() {
    return managerContext;
  }

  /** Finds and binds the first devices. Add the drivers that are there before calling it. */
  public void start() {
    Preload.run();
    managerContext.runLocked(
        () -> {
          scanner.start();
          software.start();
        });
  }

  /** Applies new settings. A software device whose entry has changed or gone is pulled out. */
  public void configure(Settings changed) {
    change(
        () -> {
          Map<String, InetSocketAddress> before = managerContext.settings().softwareDevices();
          managerContext.configure(changed);
          software.reconfigure(before, changed.softwareDevices());
        });
    scanner.requestScan();
  }

  public void addDriver(DriverEntry entry) {
    managerContext.runLocked(
        () -> {
          devices.drivers.add(entry);
          scanner.lookForDevicesOf(entry);
          devices.reconcileAll(entry);
        });
  }

  /** Takes a driver's devices from it before returning, so that its bundle can stop. */
  public void removeDriver(DriverEntry entry) {
    entry.markGone();
    managerContext.runLocked(
        () -> {
          if (devices.drivers.remove(entry)) {
            devices.reconcileAll(null);
          }
        });
  }

  public List<DeviceStatus> statuses() {
    return devices.all().map(ManagedDevice::status).toList();
  }

  public DeviceStatus status(String device) {
    return devices.named(device).status();
  }

  public Map<String, Long> counters(String device, int port) {
    return devices.named(device).counters(port);
  }

  public List<DriverStatus> driverStatuses() {
    return devices.drivers.stream()
        .sorted(Comparator.comparing(DriverEntry::name))
        .map(devices::statusOf)
        .toList();
  }

  /** Returns the devices that applications can use, by name. A suspended one counts. */
  public List<Binding> bindings() {
    return devices.all().flatMap(device -> device.binding().stream()).toList();
  }

  public Binding binding(String name) {
    ManagedDevice device = devices.named(name);
    return device
        .binding()
        .orElseThrow(
            () ->
                new RdmaException(
                    RdmaException.Kind.UNAVAILABLE,
                    name + " has no driver: " + device.status().reason()));
  }

  public Set<String> interfacesOf(DeviceInfo device, PortInfo port) {
    return managerContext.discovery().interfacesOf(device, port);
  }

  public void add(String name, InetSocketAddress address) {
    InetSocketAddress resolved = Addresses.resolve(address);
    change(() -> software.add(name, resolved));
  }

  public DeviceLoan lend(InetAddress address, boolean rocePort) {
    return managerContext.locked(
        () -> {
          devices.requireRunning();
          return lender.lend(address, rocePort);
        });
  }

  public void remove(String name) {
    change(() -> software.remove(name));
  }

  public void bind(String name, String driver) {
    change(
        () -> {
          ManagedDevice device = devices.named(name);
          try {
            device.bind(devices.bidder(device, driver));
            managerContext.choices.set(SavedOverrides.Topic.REPLACED, name, null);
          } finally {
            device.reconcile(devices.drivers, null);
          }
        });
  }

  public void unbind(String name) {
    change(() -> devices.named(name).unbind());
  }

  public void rescan() {
    change(
        () -> {
          devices.all().forEach(ManagedDevice::markAddressesStale);
          scanner.scan();
        });
  }

  @Override
  public void close() {
    managerContext.runLocked(
        () -> {
          scanner.stop();
          devices.close();
        });
    managerContext.workers().close();
  }

  private void change(Runnable change) {
    managerContext.runLocked(
        () -> {
          devices.requireRunning();
          change.run();
        });
  }
}
