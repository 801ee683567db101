package org.hotverbs.manager.internal.lifecycle;

import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.DeviceLoan;
import org.hotverbs.rdma.RdmaException;

/**
 * Plugs software devices in for as long as somebody needs them. They are no operator's choice, so
 * they are not saved. Used under the life cycle's lock.
 */
final class Lender {
  private static final int MAX_DEVICES = 64;

  /** Another process may take a port between the look at it and the device's start. */
  private static final int MAX_LOST_RACES = 8;

  private record Place(InetAddress address, boolean rocePort) {}

  private static final class Lent {
    final ManagedDevice device;
    int shares;

    Lent(ManagedDevice device) {
      this.device = device;
    }
  }

  private final ManagerContext managerContext;
  private final DeviceTable devices;
  private final SoftwareDevices software;
  private final Map<Place, Lent> lent = new HashMap<>();
  private int nextNumber;

  Lender(ManagerContext managerContext, DeviceTable devices, SoftwareDevices software) {
    this.managerContext = managerContext;
    this.devices = devices;
    this.software = software;
  }

  DeviceLoan lend(InetAddress address, boolean rocePort) {
    lent.values().removeIf(old -> !devices.isSoftware(old.device));
    Place place = new Place(address, rocePort);
    Lent shared = lent.computeIfAbsent(place, free -> new Lent(plugIn(free)));
    shared.shares++;
    AtomicBoolean returned = new AtomicBoolean();
    return new DeviceLoan() {
      @Override
      public String device() {
        return shared.device.name();
      }

      @Override
      public void close() {
        if (!returned.getAndSet(true)) {
          managerContext.runLocked(() -> takeBack(place, shared));
        }
      }
    };
  }

  private void takeBack(Place place, Lent shared) {
    if (--shared.shares == 0 && lent.remove(place, shared) && devices.isSoftware(shared.device)) {
      devices.forgetSoftware(shared.device.name(), "it is no longer needed");
    }
  }

  private ManagedDevice plugIn(Place place) {
    String setting = managerContext.settings().lentPorts();
    LentPorts allowed = LentPorts.parse(setting);
    if (allowed.equals(LentPorts.NONE)
        || (place.rocePort && !allowed.allows(Addresses.ROCE_PORT))) {
      throw refusal(place, "the settings forbid it: " + Settings.LENT_PORTS + "=" + allowed);
    } else if (lent.size() >= MAX_DEVICES) {
      throw refusal(place, MAX_DEVICES + " devices are lent already");
    }
    Optional<String> taker = software.rocePortTaker(place.address);
    if (place.rocePort && taker.isPresent()) {
      throw refusal(place, taker.get());
    }
    LentPorts ports =
        place.rocePort ? new LentPorts(Addresses.ROCE_PORT, Addresses.ROCE_PORT) : allowed;
    int lostRaces = 0;
    for (int port = ports.first(); port <= ports.last(); port++) {
      InetSocketAddress at = new InetSocketAddress(place.address, port);
      if (isTaken(at)) {
        continue;
      }
      ManagedDevice device = software.plugIn(freeName(), at, true);
      if (device.binding().isPresent()) {
        return device;
      }
      String reason = Objects.requireNonNull(device.status().reason());
      devices.forgetSoftware(device.name(), "it could not be opened");
      if (!isTaken(at) || ++lostRaces > MAX_LOST_RACES) {
        throw refusal(place, reason);
      }
    }
    throw refusal(
        place,
        place.rocePort
            ? "UDP port " + Addresses.ROCE_PORT + " is taken"
            : "UDP ports " + ports + " are all taken; widen " + Settings.LENT_PORTS);
  }

  private String freeName() {
    String name;
    do {
      name = "lent" + nextNumber++;
    } while (devices.hasNamed(name));
    return name;
  }

  /** Where port 0 cannot be bound either, the fault is another, and the driver will name it. */
  private static boolean isTaken(InetSocketAddress at) {
    return at.getPort() != 0 && !canBind(at) && canBind(new InetSocketAddress(at.getAddress(), 0));
  }

  private static boolean canBind(InetSocketAddress at) {
    try {
      new DatagramSocket(at).close();
      return true;
    } catch (SocketException e) {
      return false;
    }
  }

  private static RdmaException refusal(Place place, String why) {
    return new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        "cannot lend a software device on "
            + place.address.getHostAddress()
            + (place.rocePort
                ? " at UDP port 4791, the only one that a peer's NIC sends to: "
                : ": ")
            + why);
  }
}
