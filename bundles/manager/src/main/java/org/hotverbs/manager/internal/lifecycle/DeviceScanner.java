package org.hotverbs.manager.internal.lifecycle;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.discovery.Discovery;
import org.hotverbs.discovery.Uevents;
import org.hotverbs.manager.internal.concurrent.Workers;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PciMatch;
import org.hotverbs.spi.DeviceSource;

/**
 * Keeps the kernel's devices in the table: it scans sysfs when the kernel tells of a change, and at
 * intervals.
 */
final class DeviceScanner {
  // After a uevent, udev may still be creating the node or setting its mode.
  private static final List<Duration> SCANS_AFTER_UEVENT =
      List.of(Duration.ofMillis(200), Duration.ofSeconds(1));
  // The RDMA driver may hear of a change after us, and interfaces of containers change in bursts.
  private static final Duration SCAN_AFTER_INTERFACE_CHANGE = Duration.ofMillis(200);

  private final ManagerContext managerContext;
  private final DeviceTable devices;
  // Never shrinks: a device must not vanish while its driver is being replaced.
  private final Set<PciMatch> pciDevices = new HashSet<>();
  // By the driver's name, and kept while it is away, for the same reason.
  private final Map<String, List<DeviceInfo>> offered = new HashMap<>();
  private final AtomicBoolean scanRequested = new AtomicBoolean();
  private final AtomicBoolean interfaceScanDue = new AtomicBoolean();
  private final List<Uevents> kernelListeners = new ArrayList<>();
  // Whether listening to the kernel failed for lack of a resource, so that scans try again.
  private boolean listensLater;

  DeviceScanner(ManagerContext managerContext, DeviceTable devices) {
    this.managerContext = managerContext;
    this.devices = devices;
  }

  void start() {
    listenToKernel();
    scan();
    scanAtIntervals();
  }

  void stop() {
    kernelListeners.forEach(Uevents::close);
  }

  void lookForDevicesOf(DriverEntry entry) {
    if (!pciDevices.containsAll(entry.pciDevices) || entry.driver instanceof DeviceSource) {
      requestScan();
    }
  }

  void scan() {
    if (devices.isClosed()) {
      return;
    }
    if (listensLater) {
      listenToKernel();
    }
    // The kernel may be waiting for us, and reading every address table takes long.
    devices.all().forEach(ManagedDevice::releaseIfNodeIsGone);
    Map<String, DeviceInfo> found = new LinkedHashMap<>();
    devices.drivers.forEach(entry -> pciDevices.addAll(entry.pciDevices));
    managerContext
        .discovery()
        .scanPci(pciDevices)
        .forEach(info -> found.put(Discovery.identityOf(info), info));
    managerContext
        .discovery()
        .scan(devices.all().flatMap(device -> device.stillValid().stream()).toList())
        .forEach(info -> found.put(Discovery.identityOf(info), info));
    devices.drivers.forEach(this::askForDevices);
    offered.values().forEach(all -> all.forEach(info -> found.put("offered:" + info.name(), info)));
    devices.update(found, this::requestScan);
  }

  private void askForDevices(DriverEntry entry) {
    if (entry.driver instanceof DeviceSource source) {
      try {
        offered.put(
            entry.name(),
            managerContext.call("listing its devices", () -> List.copyOf(source.devices())));
      } catch (RdmaException e) {
        // The driver's status has the cause, so it is logged only once.
        if (offered.putIfAbsent(entry.name(), List.of()) == null && !Workers.isShortage(e)) {
          System.getLogger(Lifecycle.class.getName())
              .log(Level.WARNING, "driver " + entry + ": " + e.getMessage());
        }
      }
    }
  }

  void requestScan() {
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
    if (devices.hasHardware()) {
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
