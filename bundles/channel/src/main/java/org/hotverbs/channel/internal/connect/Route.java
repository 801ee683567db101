package org.hotverbs.channel.internal.connect;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;

/** A way between two hosts that might work. */
public record Route(PortAddress here, PortAddress there) {
  /** Lists the ports that a channel may use now, best first. */
  public static List<PortAddress> ports(
      Rdma rdma, ChannelOptions options, InetAddress socketAddress) {
    List<PortAddress> ports = new ArrayList<>();
    for (RdmaDevice device : rdma.devices()) {
      Capabilities can = device.capabilities();
      DeviceInfo info = device.info();
      if ((options.devices().isEmpty() || options.devices().contains(info.name()))
          && can.has(Feature.SEND)
          && can.has(Feature.READ)
          && can.maxSendBytes() >= Packet.MAX_BYTES) {
        for (PortInfo port : info.ports()) {
          if (port.isActive()) {
            addressOf(port, socketAddress)
                .ifPresent(
                    address ->
                        ports.add(
                            new PortAddress(
                                info.name(), port.number(), fabricOf(info, port), address)));
          }
        }
      }
    }
    return ports.stream()
        .sorted(
            Comparator.comparingInt((PortAddress port) -> options.devices().indexOf(port.device()))
                .thenComparing(port -> port.fabric() == PortAddress.Fabric.SOFTWARE)
                .thenComparing(port -> !port.address().equals(socketAddress)))
        .limit(Frames.MAX_PORTS)
        .toList();
  }

  /** Pairs each port here with those there that it might reach, the nearest address first. */
  public static List<Route> between(
      List<PortAddress> here, List<PortAddress> there, boolean oneHost) {
    return here.stream()
        .flatMap(
            from ->
                there.stream()
                    .map(to -> new Route(from, to))
                    .filter(route -> route.isPossible(oneHost))
                    .sorted(Comparator.comparingInt(route -> -route.commonPrefix())))
        .sorted(Comparator.comparing(route -> route.here.fabric() != route.there.fabric()))
        .toList();
  }

  private boolean isPossible(boolean oneHost) {
    boolean loopback = here.address().isLoopbackAddress();
    return (here.fabric() == there.fabric() || (isRoce(here) && isRoce(there) && !loopback))
        && here.address().getClass() == there.address().getClass()
        && loopback == there.address().isLoopbackAddress()
        && (oneHost || !loopback);
  }

  /** Counts the equal bits at the start of the addresses, up to those of a common subnet. */
  private int commonPrefix() {
    byte[] mine = here.address().getAddress();
    int byteAt = Arrays.mismatch(mine, there.address().getAddress());
    int subnetBytes = here.address() instanceof Inet4Address ? 3 : 8;
    if (byteAt < 0 || byteAt >= subnetBytes) {
      return subnetBytes * Byte.SIZE;
    }
    return byteAt * Byte.SIZE
        + Integer.numberOfLeadingZeros((mine[byteAt] ^ there.address().getAddress()[byteAt]) << 24);
  }

  static boolean isRoce(PortAddress port) {
    return port.fabric() == PortAddress.Fabric.ROCE || port.fabric() == PortAddress.Fabric.SOFTWARE;
  }

  private static Optional<InetAddress> addressOf(PortInfo port, InetAddress preferred) {
    GidAddress wanted = GidAddress.of(preferred);
    return port.gids().stream()
        .filter(gid -> gid.address().equals(wanted))
        .findFirst()
        .or(port::defaultGid)
        .map(gid -> gid.address().toInetAddress());
  }

  private static PortAddress.Fabric fabricOf(DeviceInfo device, PortInfo port) {
    return switch (device.subsystem()) {
      case SOFTWARE -> PortAddress.Fabric.SOFTWARE;
      case UBCORE -> PortAddress.Fabric.UNIFIED_BUS;
      case PCI -> PortAddress.Fabric.ASCEND;
      default ->
          "InfiniBand".equals(port.linkLayer())
              ? PortAddress.Fabric.INFINIBAND
              : PortAddress.Fabric.ROCE;
    };
  }

  @Override
  public String toString() {
    return here + " to " + there;
  }
}
