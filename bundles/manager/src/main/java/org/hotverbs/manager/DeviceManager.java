package org.hotverbs.manager;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.hotverbs.manager.internal.plain.PlainProvider;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Subscription;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.Driver;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Manages devices and drivers. In OSGi it is a service. Thread-safe; a refusal is an {@link
 * org.hotverbs.rdma.RdmaException} that says why.
 */
@ProviderType
public interface DeviceManager extends Rdma {
  /** Starts a manager outside OSGi, with the drivers on the module path or class path. */
  static DeviceManager open(Settings settings) {
    return PlainProvider.start(settings, PlainProvider.installedDrivers());
  }

  /** Starts a manager outside OSGi, with these drivers only. */
  static DeviceManager open(Settings settings, List<? extends Driver> drivers) {
    return PlainProvider.start(settings, drivers);
  }

  /** Returns all devices, with or without a driver, sorted by name. */
  List<DeviceStatus> statuses();

  /** Returns one device, with or without a driver. */
  DeviceStatus status(String device);

  /** Reads the counters of a port of any device, as {@link RdmaDevice#counters} does. */
  Map<String, Long> counters(String device, int port);

  /**
   * Reads the counters of a port that a listing has named. There are none if the device has gone or
   * cannot be read by now, so that one device does not fail the list of all.
   */
  default Map<String, Long> counters(DeviceInfo device, PortInfo port) {
    try {
      return counters(device.name(), port.number());
    } catch (RdmaException | IllegalArgumentException goneMeanwhile) {
      return Map.of();
    }
  }

  /** Returns all drivers, sorted by name. */
  List<DriverStatus> drivers();

  /** Plugs in a software device on a UDP address of this host; port 0 takes a free one. */
  void add(String name, InetSocketAddress address);

  /** Pulls out a software device, flushing its queues. */
  void remove(String name);

  /** Gives a device to a driver, and prefers that driver from now on. Connections are kept. */
  void bind(String device, String driver);

  /** Takes a device from its driver, flushing its queues, and leaves it so until it is bound. */
  void unbind(String device);

  /**
   * Replaces a device's driver under traffic. Naming the current driver loads a fresh copy of its
   * jar, unless it is on the application's own path. If the swap fails, the old driver goes on
   * serving.
   */
  SwapReport swap(String device, String driver);

  /**
   * Replaces a device's driver with the one in a jar, as {@link #swap(String, String)}. Outside
   * OSGi, the jar gets a class loader of its own.
   */
  SwapReport swap(String device, Path jar);

  /** Returns every open context, queue and region. */
  List<Resource> resources();

  /** Returns the latest 1,000 events, oldest first. */
  List<DeviceEvent> events();

  Totals totals();

  /**
   * As {@link #subscribe}, but starts with what {@link #events()} returns, missing none between.
   */
  Subscription follow(Consumer<? super DeviceEvent> listener);

  /** Looks for devices and port changes now, as is done after each uevent and at intervals. */
  void rescan();
}
