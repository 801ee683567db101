package org.hotverbs.manager.internal.lifecycle;

import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.discovery.Discovery;
import org.hotverbs.discovery.Uevents;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.manager.internal.handles.Binding;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.DeviceLoan;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PciMatch;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/** Keeps the lists of devices and drivers, and has each device reconciled when either changes. */
public final class Lifecycle implements AutoCloseable {
  public static final Pattern DEVICE_NAME = Pattern.compile("\\w[\\w.-]{0,62}");
  private static final String SOFTWARE_KEY = "software:";
  // After a uevent, udev may still be creating the node or setting its mode.
  private static final List<Duration> SCANS_AFTER_UEVENT =
      List.of(Duration.ofMillis(200), Duration.ofSeconds(1));
  // The RDMA driver may hear of a change after us, and interfaces of containers change in bursts.
  private static final Duration SCAN_AFTER_INTERFACE_CHANGE = Duration.ofMillis(200);

  final ManagerContext managerContext;
  // Both change under the lock, and may be read without it. Devices are by identity.
  final List<DriverEntry> drivers = new CopyOnWriteArrayList<>();
  private final Map<String, ManagedDevice> devices = new ConcurrentHashMap<>();
  // Never shrinks: a device must not vanish while its driver is being replaced.
  private final Set<PciMatch> pciDevices = new HashSet<>();
  private final AtomicBoolean scanRequested = new AtomicBoolean();
  private final AtomicBoolean interfaceScanDue = new AtomicBoolean();
  private final Lender lender = new Lender(this);
  private final List<Uevents> kernelListeners = new ArrayList<>();
  // Whether listening to the kernel failed for lack of a resource, so that scans try again.
  private boolean listensLater;
  private volatile boolean closed;

  public Lifecycle(ManagerContext managerContext) {
    this.managerContext = managerContext;
  }

  public ManagerContext managerContext() {
    return managerContext;
  }

  /** Finds and binds the first devices. Add the drivers that are there before calling it. */
  public void start() {
    Preload.run();
    managerContext.runLocked(
        () -> {
          listenToKernel();
          scan();

          Map<String, String> chosen = managerContext.choices.all(SavedOverrides.Topic.SOFTWARE);
          managerContext
              .settings()
              .softwareDevices()
              .forEach(
                  (name, address) -> {
                    if (!chosen.containsKey(name)) {
                      plugIn(name, address);
                    }
                  });
          chosen.forEach(
              (name, address) -> {
                if (!address.isEmpty()) {
                  orLog(name, () -> plugIn(name, Addresses.parse(address, Addresses.ROCE_PORT)));
                }
              });
        });
    scanAtIntervals();
  }

  /** Applies new settings. A software device whose entry has changed or gone is pulled out. */
  public void configure(Settings changed) {
    change(
        () -> {
          Map<String, InetSocketAddress> before = managerContext.settings().softwareDevices();
          Map<String, InetSocketAddress> after = changed.softwareDevices();
          managerContext.configure(changed);
          Stream.concat(before.keySet().stream(), after.keySet().stream())
              .distinct()
              .filter(name -> !Objects.equals(before.get(name), after.get(name)))
              .forEach(
                  name -> {
                    if (devices.containsKey(SOFTWARE_KEY + name)) {
                      forget(SOFTWARE_KEY + name, "its setting changed");
                    }
                    managerContext.choices.forget(name);
                    Optional.ofNullable(after.get(name))
                        .ifPresent(address -> orLog(name, () -> plugIn(name, address)));
                  });
        });
    requestScan();
  }

  private static void orLog(String device, Runnable plugIn) {
    try {
      plugIn.run();
    } catch (RdmaException | IllegalArgumentException e) {
      System.getLogger(Lifecycle.class.getName())
          .log(Level.ERROR, "cannot add " + device + ": " + e.getMessage());
    }
  }

  public void addDriver(DriverEntry entry) {
    managerContext.runLocked(
        () -> {
          drivers.add(entry);
          if (!pciDevices.containsAll(entry.pciDevices)) {
            requestScan();
          }
          reconcileAll(entry);
        });
  }

  /** Takes a driver's devices from it before returning, so that its bundle can stop. */
  public void removeDriver(DriverEntry entry) {
    entry.markGone();
    managerContext.runLocked(
        () -> {
          if (drivers.remove(entry)) {
            reconcileAll(null);
          }
        });
  }

  public List<DeviceStatus> statuses() {
    return devices().map(ManagedDevice::status).toList();
  }

  public DeviceStatus status(String device) {
    return device(device).status();
  }

  public Map<String, Long> counters(String device, int port) {
    return device(device).counters(port);
  }

  public List<DriverStatus> driverStatuses() {
    return drivers.stream()
        .sorted(Comparator.comparing(DriverEntry::name))
        .map(this::statusOf)
        .toList();
  }

  /** Returns the devices that applications can use, by name. A suspended one counts. */
  public List<Binding> bindings() {
    return devices().flatMap(device -> device.binding().stream()).toList();
  }

  public Binding binding(String name) {
    ManagedDevice device = device(name);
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
    change(
        () -> {
          ManagedDevice device = plugIn(name, resolved);
          if (device.binding().isEmpty()) {
            String reason = device.status().reason();
            forget(SOFTWARE_KEY + name, "it could not be opened");
            throw new RdmaException(
                RdmaException.Kind.UNAVAILABLE, "cannot add " + name + ": " + reason);
          }
          managerContext.choices.set(
              SavedOverrides.Topic.SOFTWARE,
              name,
              "[" + resolved.getAddress().getHostAddress() + "]:" + resolved.getPort());
        });
  }

  public DeviceLoan lend(InetAddress address, boolean rocePort) {
    return managerContext.locked(
        () -> {
          requireRunning();
          return lender.lend(address, rocePort);
        });
  }

  public void remove(String name) {
    change(
        () -> {
          ManagedDevice device = device(name);
          if (devices.get(SOFTWARE_KEY + name) != device) {
            throw new RdmaException(
                RdmaException.Kind.UNSUPPORTED,
                name
                    + " is the kernel's, not a software device: unbind it, or use 'rdma link delete'");
          }
          device.releaseNow(name + " was removed");
          forget(SOFTWARE_KEY + name, "by an operator");
          managerContext.choices.forget(name);
          if (managerContext.settings().softwareDevices().containsKey(name)) {
            managerContext.choices.set(SavedOverrides.Topic.SOFTWARE, name, "");
          }
        });
  }

  public void bind(String name, String driver) {
    change(
        () -> {
          ManagedDevice device = device(name);
          try {
            device.bind(bidder(device, driver));
            managerContext.choices.set(SavedOverrides.Topic.REPLACED, name, null);
          } finally {
            device.reconcile(drivers, null);
          }
        });
  }

  public void unbind(String name) {
    change(() -> device(name).unbind());
  }

  public void rescan() {
    change(
        () -> {
          devices().forEach(ManagedDevice::markAddressesStale);
          scan();
        });
  }

  @Override
  public void close() {
    managerContext.runLocked(
        () -> {
          closed = true;
          kernelListeners.forEach(Uevents::close);
          devices().forEach(device -> device.release("the device manager has stopped"));
          devices.clear();
          drivers.clear();
        });
    managerContext.workers().close();
  }

  ManagedDevice device(String name) {
    requireRunning();
    return devices()
        .filter(device -> device.name().equals(name))
        .findFirst()
        .orElseThrow(
            () ->
                new RdmaException(
                    RdmaException.Kind.UNAVAILABLE,
                    "there is no device "
                        + name
                        + "; the devices are "
                        + devices().map(ManagedDevice::name).toList()));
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
    return devices()
        .filter(device -> device.driver().orElse(null) == entry)
        .map(ManagedDevice::name)
        .toList();
  }

  void reconcileAll(@Nullable DriverEntry arrival) {
    devices().forEach(device -> device.reconcile(drivers, arrival));
  }

  private Stream<ManagedDevice> devices() {
    return devices.values().stream().sorted(Comparator.comparing(ManagedDevice::name));
  }

  private void change(Runnable change) {
    managerContext.runLocked(
        () -> {
          requireRunning();
          change.run();
        });
  }

  private void requireRunning() {
    if (closed) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the device manager has stopped");
    }
  }

  boolean has(ManagedDevice software) {
    return devices.get(SOFTWARE_KEY + software.name()) == software;
  }

  boolean hasDeviceNamed(String name) {
    return devices().anyMatch(device -> device.name().equals(name));
  }

  void pullOut(ManagedDevice software, String detail) {
    forget(SOFTWARE_KEY + software.name(), detail);
  }

  private ManagedDevice plugIn(String name, InetSocketAddress given) {
    return plugIn(name, given, false);
  }

  ManagedDevice plugIn(String name, InetSocketAddress given, boolean lent) {
    InetSocketAddress address = Addresses.resolve(given);
    if (!DEVICE_NAME.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "a device's name has 1 to 63 letters, digits, '_', '.' and '-', and starts with none of the last two");
    }
    if (address.getAddress().isAnyLocalAddress() || address.getAddress().isMulticastAddress()) {
      throw new IllegalArgumentException(
          "a software device needs one address of this host, at which peers reach it: address="
              + address.getHostString());
    }
    if (hasDeviceNamed(name)) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE,
          "there is a device " + name + " already: choose another name");
    }
    DeviceInfo.Builder info =
        DeviceInfo.builder(name, DeviceInfo.Subsystem.SOFTWARE)
            .attribute(DeviceInfo.ADDRESS, address.getAddress().getHostAddress())
            .attribute(DeviceInfo.UDP_PORT, Integer.toString(address.getPort()));
    if (lent) {
      info.attribute(DeviceInfo.LENT, "true");
    }
    ManagedDevice device = adopt(SOFTWARE_KEY + name, info.build());
    device.reconcile(drivers, null);
    if (device.binding().isPresent() && address.getPort() == Addresses.ROCE_PORT) {
      rocePortTaker(address.getAddress())
          .ifPresent(
              why ->
                  System.getLogger(Lifecycle.class.getName())
                      .log(
                          Level.WARNING,
                          name
                              + " may hear nothing: "
                              + why
                              + "; give it another port, or 0 for a free one"));
    }
    return device;
  }

  /**
   * Says which NIC, with or without a driver, has an address. It keeps port 4791's packets for
   * itself, though the kernel lets a socket bind that port.
   */
  Optional<String> rocePortTaker(InetAddress address) {
    GidAddress wanted = GidAddress.of(address);
    return statuses().stream()
        .map(DeviceStatus::info)
        .filter(
            nic ->
                nic.subsystem() != DeviceInfo.Subsystem.SOFTWARE
                    && nic.ports().stream()
                        .flatMap(port -> port.gids().stream())
                        .anyMatch(gid -> gid.address().equals(wanted)))
        .findFirst()
        .map(nic -> nic.name() + " has the same address and takes UDP port 4791 for itself");
  }

  private ManagedDevice adopt(String key, DeviceInfo info) {
    ManagedDevice device = new ManagedDevice(managerContext, info, this::requestScan);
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

  private void scan() {
    if (closed) {
      return;
    }
    if (listensLater) {
      listenToKernel();
    }
    // The kernel may be waiting for us, and reading every address table takes long.
    devices().forEach(ManagedDevice::releaseIfNodeIsGone);
    Map<String, DeviceInfo> found = new LinkedHashMap<>();
    drivers.forEach(entry -> pciDevices.addAll(entry.pciDevices));
    managerContext
        .discovery()
        .scanPci(pciDevices)
        .forEach(info -> found.put(Discovery.identityOf(info), info));
    managerContext
        .discovery()
        .scan(devices().flatMap(device -> device.stillValid().stream()).toList())
        .forEach(info -> found.put(Discovery.identityOf(info), info));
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
    found.forEach(this::adopt);
    reconcileAll(null);
  }

  private void requestScan() {
    scanOnceAfter(Duration.ZERO, scanRequested);
  }

  /** Has a scan made, unless the flag says that one is due already. */
  private void scanOnceAfter(Duration delay, AtomicBoolean due) {
    if (!due.compareAndSet(false, true)) {
      return;
    }
    try {
      managerContext.laterLocked(
          delay,
          () -> {
            due.set(false);
            try {
              scan();
            } catch (RdmaException | OutOfMemoryError e) {
              // The retry stands for the scans that are requested meanwhile, or they would pile up.
              if (!Workers.isShortage(e) || due.compareAndSet(false, true)) {
                throw e;
              }
            }
          });
    } catch (OutOfMemoryError e) {
      due.set(false);
      throw e;
    }
  }

  private void scanAtIntervals() {
    managerContext
        .workers()
        .later(
            managerContext.settings().rescanInterval(),
            () -> {
              // In this order, a repeat after a failure does not start a second series.
              requestScan();
              scanAtIntervals();
            });
  }

  /** A RoCE port's MTU follows its interface's, and no RDMA event says so. */
  private void interfaceChanged() {
    if (devices.keySet().stream().anyMatch(key -> !key.startsWith(SOFTWARE_KEY))) {
      scanOnceAfter(SCAN_AFTER_INTERFACE_CHANGE, interfaceScanDue);
    }
  }

  private void listenToKernel() {
    try {
      kernelListeners.forEach(Uevents::close);
      kernelListeners.clear();
      kernelListeners.add(
          Uevents.listen(
              () -> {
                requestScan();
                SCANS_AFTER_UEVENT.forEach(
                    delay -> managerContext.workers().later(delay, this::requestScan));
              }));
      kernelListeners.add(Uevents.listenToInterfaces(this::interfaceChanged));
      listensLater = false;
    } catch (RdmaException e) {
      if (!listensLater) {
        System.getLogger(Lifecycle.class.getName())
            .log(Level.INFO, "devices will be noticed only by scans: " + e.getMessage());
      }
      listensLater = Workers.isShortage(e);
    }
  }
}
