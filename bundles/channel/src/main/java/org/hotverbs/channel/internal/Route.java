package org.hotverbs.channel.internal;

import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Outlet;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;

/** A way between two hosts that might work. */
record Route(Outlet here, Outlet there) {
  /** Lists the outlets that a channel may use now, best first. */
  static List<Outlet> outlets(Rdma rdma, ChannelOptions options, InetAddress socketAddress) {
    List<Outlet> outlets = new ArrayList<>();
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
                        outlets.add(
                            new Outlet(info.name(), port.number(), fabricOf(info, port), address)));
          }
        }
      }
    }
    return outlets.stream()
        .sorted(
            Comparator.comparingInt((Outlet outlet) -> options.devices().indexOf(outlet.device()))
                .thenComparing(outlet -> outlet.fabric() == Outlet.Fabric.SOFTWARE)
                .thenComparing(outlet -> !outlet.address().equals(socketAddress)))
        .limit(Frames.MAX_OUTLETS)
        .toList();
  }

  /** Pairs each outlet here with those there that it might reach, the nearest address first. */
  static List<Route> between(List<Outlet> here, List<Outlet> there, boolean oneHost) {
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

  static boolean isRoce(Outlet outlet) {
    return outlet.fabric() == Outlet.Fabric.ROCE || outlet.fabric() == Outlet.Fabric.SOFTWARE;
  }

  private static Optional<InetAddress> addressOf(PortInfo port, InetAddress preferred) {
    GidAddress wanted = GidAddress.of(preferred);
    return port.gids().stream()
        .filter(gid -> gid.address().equals(wanted))
        .findFirst()
        .or(port::defaultGid)
        .map(gid -> gid.address().toInetAddress());
  }

  private static Outlet.Fabric fabricOf(DeviceInfo device, PortInfo port) {
    return switch (device.subsystem()) {
      case SOFTWARE -> Outlet.Fabric.SOFTWARE;
      case UBCORE -> Outlet.Fabric.UNIFIED_BUS;
      case PCI -> Outlet.Fabric.ASCEND;
      default ->
          "InfiniBand".equals(port.linkLayer()) ? Outlet.Fabric.INFINIBAND : Outlet.Fabric.ROCE;
    };
  }

  @Override
  public String toString() {
    return here + " to " + there;
  }
}
