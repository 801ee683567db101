package org.hotverbs.channel.internal.upgrade;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.Obstacle;
import org.hotverbs.rdma.device.PortInfo;

/** The addresses from which an endpoint's channel may leave now, and why there are no more. */
public final class LocalPorts {
  private enum Kind {
    NIC,
    SOFTWARE
  }

  /**
   * One address of a port.
   *
   * @param rank its device's place in the endpoint's wishes; all routes of a lower one come first
   * @param place its place among the addresses of its port
   */
  private record Candidate(PortAddress address, int rank, int place) {}

  private final List<String> named;
  private final FabricOptions fabric;
  private final InetAddress socketAddress;
  private final boolean sealed;
  private final List<Candidate> candidates = new ArrayList<>();
  private final List<String> nicObstacles = new ArrayList<>();
  private final List<String> softwareObstacles = new ArrayList<>();
  private int bestNicRank = Integer.MAX_VALUE;

  /** Looks at the devices. The address of the channel's TCP socket comes before its equals. */
  public LocalPorts(
      Rdma rdma,
      List<String> named,
      FabricOptions fabric,
      InetAddress socketAddress,
      boolean sealed) {
    this.sealed = sealed;
    this.socketAddress = socketAddress;
    this.named = named;
    this.fabric = fabric;
    for (RdmaDevice device : rdma.devices()) {
      DeviceInfo info = device.info();
      if (isAllowed(info)) {
        consider(info, device.capabilities());
      }
    }
    rdma.unusableDevices()
        .forEach(
            (info, reason) -> {
              if (isAllowed(info)) {
                obstaclesOf(info).add(info.name() + " has no driver: " + reason);
              }
            });
    if (named.isEmpty() && !fabric.fallback()) {
      softwareObstacles.add(
          (hasNic() ? "" : "no NIC was found, and ")
              + "anything but a NIC is forbidden by hotverbs.fabric.fallback=false or by FabricOptions");
    } else if (!named.isEmpty() && candidates.isEmpty() && obstacles().isEmpty()) {
      softwareObstacles.add("only " + named + " may be used, and there is no such device");
    }
    keepTheBest();
  }

  /** Lists them, best first. */
  public List<PortAddress> addresses() {
    return candidates.stream().map(Candidate::address).toList();
  }

  /** Lists the routes to a peer's ports, best first. */
  List<Route> routesTo(List<PortAddress> there, boolean oneHost) {
    return candidates.stream()
        .collect(
            Collectors.groupingBy(
                Candidate::rank,
                TreeMap::new,
                Collectors.mapping(Candidate::address, Collectors.toList())))
        .values()
        .stream()
        .flatMap(equals -> Route.between(equals, there, oneHost).stream())
        .sorted(Comparator.comparing(Route::isMixed))
        .toList();
  }

  /** Returns whether there is a NIC that the channel may use, if only it works. */
  public boolean hasNic() {
    return bestNicRank != Integer.MAX_VALUE;
  }

  /** Returns whether a NIC, usable or not, would be preferred to one of these addresses. */
  public boolean hasNicAbove(PortAddress chosen) {
    return candidates.stream().anyMatch(it -> it.address.equals(chosen) && it.rank > bestNicRank);
  }

  boolean areNamed() {
    return !named.isEmpty();
  }

  public List<String> obstacles() {
    return Stream.concat(nicObstacles.stream(), softwareObstacles.stream()).toList();
  }

  private void consider(DeviceInfo device, Capabilities can) {
    List<String> obstacles = obstaclesOf(device);
    if (!can.has(Feature.SEND) || can.maxSendBytes() < Packet.MAX_BYTES) {
      obstacles.add(device.name() + " lacks the sends that channels need");
      return;
    } else if (can.has(Feature.REGIONS_ALWAYS_WRITABLE) && !sealed) {
      obstacles.add(
          device.name()
              + " lets every peer write all registered memory, so only encrypted channels use it; give both ends a secret");
      return;
    }
    for (PortInfo port : device.ports()) {
      List<InetAddress> addresses = port.isActive() ? addressesOf(device, port) : List.of();
      for (int place = 0; place < addresses.size(); place++) {
        candidates.add(
            new Candidate(
                new PortAddress(
                    device.name(),
                    port.number(),
                    fabricOf(device, port),
                    addresses.get(place),
                    !named.isEmpty()),
                rankOf(device),
                place));
      }
      Obstacle.of(device, port)
          .filter(obstacle -> addresses.isEmpty() || kindOf(device) == Kind.NIC)
          .map(Obstacle::toString)
          .or(() -> missingGid(device, port, addresses))
          .ifPresent(obstacles::add);
    }
  }

  private Optional<String> missingGid(
      DeviceInfo device, PortInfo port, List<InetAddress> addresses) {
    return addresses.isEmpty()
        ? Optional.of(
            "port "
                + port.number()
                + " of "
                + device.name()
                + " has no GID"
                + (fabric.gidIndex().isPresent()
                    ? " at index " + fabric.gidIndex().getAsInt()
                    : ""))
        : Optional.empty();
  }

  private List<InetAddress> addressesOf(DeviceInfo device, PortInfo port) {
    boolean roce = fabricOf(device, port) == PortAddress.Fabric.ROCE;
    return port.gids().stream()
        .filter(
            gid ->
                kindOf(device) != Kind.NIC || fabric.gidIndex().orElse(gid.index()) == gid.index())
        .sorted(Gid.PREFERENCE)
        .map(gid -> gid.address().toInetAddress())
        .distinct()
        .sorted(Comparator.comparing(address -> !(roce && address.equals(socketAddress))))
        .limit(roce ? Frames.MAX_PORTS : 1)
        .toList();
  }

  /** A port with very many addresses must not crowd out other ports, nor the way of last resort. */
  private void keepTheBest() {
    if (candidates.size() > Frames.MAX_PORTS) {
      candidates.sort(
          Comparator.comparing((Candidate it) -> !it.address.address().equals(socketAddress))
              .thenComparingInt(Candidate::place)
              .thenComparingInt(Candidate::rank));
      candidates.subList(Frames.MAX_PORTS, candidates.size()).clear();
    }
    candidates.sort(
        Comparator.comparingInt(Candidate::rank)
            .thenComparing(it -> !it.address.address().equals(socketAddress))
            .thenComparingInt(Candidate::place));
  }

  private boolean isAllowed(DeviceInfo device) {

    boolean allowed =
        named.isEmpty()
            ? kindOf(device) == Kind.NIC || fabric.fallback()
            : named.contains(device.name());
    if (allowed && kindOf(device) == Kind.NIC) {
      bestNicRank = Math.min(bestNicRank, rankOf(device));
    }
    return allowed;
  }

  private List<String> obstaclesOf(DeviceInfo device) {
    return kindOf(device) == Kind.NIC ? nicObstacles : softwareObstacles;
  }

  private int rankOf(DeviceInfo device) {
    return named.isEmpty() ? kindOf(device).ordinal() : named.indexOf(device.name());
  }

  private static Kind kindOf(DeviceInfo device) {
    return device.subsystem() == DeviceInfo.Subsystem.SOFTWARE ? Kind.SOFTWARE : Kind.NIC;
  }

  private static PortAddress.Fabric fabricOf(DeviceInfo device, PortInfo port) {
    if (device.attributes().containsKey(DeviceInfo.FABRIC_PROVIDER)) {
      return PortAddress.Fabric.LIBFABRIC;
    }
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
}
