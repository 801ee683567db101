package org.hotverbs.driver.soft.udp;

import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.regex.Pattern;
import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.ffi.Errno;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;

/** Where a software device listens, and what the network interface there allows. */
public record Binding(InetAddress address, int port) {
  private static final Pattern LITERAL =
      Pattern.compile(
          "((25[0-5]|2[0-4]\\d|1?\\d?\\d)\\.){3}(25[0-5]|2[0-4]\\d|1?\\d?\\d)|\\[?[0-9a-fA-F]*:[0-9a-fA-F:.]+(%[\\w.-]+)?]?");
  private static final int IPV4_AND_UDP_BYTES = 28;
  private static final int IPV6_AND_UDP_BYTES = 48;
  private static final int ETHERNET_MTU = 1500;

  /** Reads a device's attributes; without them it listens on loopback and a free port. */
  public static Binding of(DeviceInfo device) {
    String host = device.attributes().getOrDefault(DeviceInfo.ADDRESS, "127.0.0.1");
    String port = device.attributes().getOrDefault(DeviceInfo.UDP_PORT, "0");
    if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 0xffff) {
      throw unusable("the UDP port must be from 0 to 65535: udp_port=" + port);
    }
    if (!LITERAL.matcher(host).matches()) {
      throw unusable("the address must be an IPv4 or IPv6 literal: address=" + host);
    }
    InetAddress address;
    try {
      address = InetAddress.getByName(host);
    } catch (UnknownHostException e) {
      throw unusable("the address cannot be read (" + e.getMessage() + "): address=" + host);
    }
    if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
      throw unusable(
          "the address becomes the device's GID, so it must be one that peers can send to: address="
              + host);
    }
    return new Binding(address, Integer.parseInt(port));
  }

  int scope() {
    return address instanceof Inet6Address ipv6 ? ipv6.getScopeId() : 0;
  }

  public Optional<NetworkInterface> networkInterface() {
    try {
      // All of 127/8 is local, but the interface lists only one address of it.
      return Optional.ofNullable(
          NetworkInterface.getByInetAddress(
              address.isLoopbackAddress() && address instanceof Inet4Address
                  ? InetAddress.getLoopbackAddress()
                  : address));
    } catch (SocketException e) {
      Errno.throwIfExhausted("looking up the network interface", e);
      return Optional.empty();
    }
  }

  /** Returns the largest RDMA MTU whose packets the interface carries whole. */
  public int mtu() {
    int room =
        linkMtu()
            - Packet.MAX_OVERHEAD
            - (address instanceof Inet4Address ? IPV4_AND_UDP_BYTES : IPV6_AND_UDP_BYTES);
    return Integer.highestOneBit(Math.max(Limits.MIN_MTU, Math.min(Limits.MAX_MTU, room)));
  }

  private int linkMtu() {
    Optional<NetworkInterface> link = networkInterface();
    try {
      return link.isPresent() ? link.get().getMTU() : ETHERNET_MTU;
    } catch (SocketException e) {
      Errno.throwIfExhausted("reading the interface's MTU", e);
      return ETHERNET_MTU;
    }
  }

  private static RdmaException unusable(String message) {
    return new RdmaException(RdmaException.Kind.UNAVAILABLE, message);
  }
}
