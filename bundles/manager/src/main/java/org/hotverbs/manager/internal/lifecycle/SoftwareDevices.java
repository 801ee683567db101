package org.hotverbs.manager.internal.lifecycle;

import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.GidAddress;

/**
 * Plugs software devices in and out, as the settings and operators say. Used under the life cycle's
 * lock.
 */
public final class SoftwareDevices {
  public static final Pattern DEVICE_NAME = Pattern.compile("\\w[\\w.-]{0,62}");

  private final ManagerContext managerContext;
  private final DeviceTable devices;
  private final Runnable requestScan;

  SoftwareDevices(ManagerContext managerContext, DeviceTable devices, Runnable requestScan) {
    this.managerContext = managerContext;
    this.devices = devices;
    this.requestScan = requestScan;
  }

  void start() {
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
  }

  /** Pulls out each device whose entry has changed or gone, and plugs the new ones in. */
  void reconfigure(Map<String, InetSocketAddress> before, Map<String, InetSocketAddress> after) {
    Stream.concat(before.keySet().stream(), after.keySet().stream())
        .distinct()
        .filter(name -> !Objects.equals(before.get(name), after.get(name)))
        .forEach(
            name -> {
              devices.forgetSoftware(name, "its setting changed");
              managerContext.choices.forget(name);
              Optional.ofNullable(after.get(name))
                  .ifPresent(address -> orLog(name, () -> plugIn(name, address)));
            });
  }

  void add(String name, InetSocketAddress resolved) {
    ManagedDevice device = plugIn(name, resolved);
    if (device.binding().isEmpty()) {
      String reason = device.status().reason();
      devices.forgetSoftware(name, "it could not be opened");
      throw new RdmaException(RdmaException.Kind.UNAVAILABLE, "cannot add " + name + ": " + reason);
    }
    managerContext.choices.set(
        SavedOverrides.Topic.SOFTWARE,
        name,
        "[" + resolved.getAddress().getHostAddress() + "]:" + resolved.getPort());
  }

  void remove(String name) {
    ManagedDevice device = devices.named(name);
    if (!devices.isSoftware(device)) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          name + " is the kernel's, not a software device: unbind it, or use 'rdma link delete'");
    }
    device.releaseNow(name + " was removed");
    devices.forgetSoftware(name, "by an operator");
    managerContext.choices.forget(name);
    if (managerContext.settings().softwareDevices().containsKey(name)) {
      managerContext.choices.set(SavedOverrides.Topic.SOFTWARE, name, "");
    }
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
    if (devices.hasNamed(name)) {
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
    ManagedDevice device = devices.adoptSoftware(info.build(), requestScan);
    device.reconcile(devices.drivers, null);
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

  private ManagedDevice plugIn(String name, InetSocketAddress given) {
    return plugIn(name, given, false);
  }

  /**
   * Says which NIC, with or without a driver, has an address. It keeps port 4791's packets for
   * itself, though the kernel lets a socket bind that port.
   */
  Optional<String> rocePortTaker(InetAddress address) {
    GidAddress wanted = GidAddress.of(address);
    return devices
        .all()
        .map(ManagedDevice::status)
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

  private static void orLog(String device, Runnable plugIn) {
    try {
      plugIn.run();
    } catch (RdmaException | IllegalArgumentException e) {
      System.getLogger(Lifecycle.class.getName())
          .log(Level.ERROR, "cannot add " + device + ": " + e.getMessage());
    }
  }
}
