package org.hotverbs.shell;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.hotverbs.manager.Addresses;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.DeviceInfo;
import org.jspecify.annotations.Nullable;

/** A software device for the length of a command, on a host whose devices are all on loopback. */
final class LentDevice implements AutoCloseable {
  private static final String PREFIX = "lent";
  private static final int ROCE_PORT = 4791;

  private final DeviceManager manager;
  private @Nullable String name;

  LentDevice(DeviceManager manager) {
    this.manager = manager;
  }

  /** Lends one on the address from which this host reaches a peer. */
  void toward(InetSocketAddress peer) throws IOException {
    try (DatagramSocket probe = new DatagramSocket()) {
      probe.connect(peer); // Sends nothing, and has the kernel pick the route.
      at(probe.getLocalAddress());
    } catch (SocketException unreachable) {
      // Connecting says so in better words.
    }
  }

  void at(InetAddress address) {
    List<DeviceInfo> devices = manager.devices().stream().map(RdmaDevice::info).toList();
    if (!address.isLoopbackAddress()
        && !address.isAnyLocalAddress()
        && devices.stream().allMatch(LentDevice::isNoLastingWayOut)) {
      String free = PREFIX + Integer.toHexString(ThreadLocalRandom.current().nextInt());
      manager.add(free, new InetSocketAddress(address, isFree(address) ? ROCE_PORT : 0));
      name = free;
    }
  }

  @Override
  public void close() {
    if (name != null && manager.statuses().stream().anyMatch(it -> it.info().name().equals(name))) {
      manager.remove(name);
    }
  }

  private static boolean isNoLastingWayOut(DeviceInfo device) {
    String address = device.attributes().get(DeviceInfo.ADDRESS);
    return device.subsystem() == DeviceInfo.Subsystem.SOFTWARE
        && address != null
        && (device.name().startsWith(PREFIX)
            || Addresses.resolve(Addresses.parse(address, 0)).getAddress().isLoopbackAddress());
  }

  /** A NIC at the other end sends to RoCE's port only; a software device takes any. */
  private static boolean isFree(InetAddress address) {
    try {
      new DatagramSocket(ROCE_PORT, address).close();
      return true;
    } catch (SocketException taken) {
      return false;
    }
  }
}
