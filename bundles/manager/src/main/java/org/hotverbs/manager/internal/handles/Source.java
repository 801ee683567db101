package org.hotverbs.manager.internal.handles;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.Obstacle;
import org.hotverbs.rdma.device.PortInfo;

/** The port and address that a context sends from. */
record Source(int port, Gid gid) {
  static Source choose(DeviceInfo device, ContextOptions options) {
    List<PortInfo> ports =
        device.ports().stream()
            .filter(port -> options.port().orElse(port.number()) == port.number())
            .sorted(
                Comparator.comparing((PortInfo port) -> !port.isActive())
                    .thenComparing(port -> Obstacle.of(device, port).isPresent()))
            .toList();
    if (ports.isEmpty()) {
      throw new IllegalArgumentException(
          device.name()
              + " has no such port: ports="
              + device.ports().stream().map(PortInfo::number).toList());
    }
    for (PortInfo port : ports) {
      Optional<Gid> best =
          port.gids().stream()
              .filter(gid -> options.gidIndex().orElse(gid.index()) == gid.index())
              .filter(gid -> options.address().orElse(gid.address()).equals(gid.address()))
              .min(Gid.PREFERENCE);
      if (best.isPresent()) {
        return new Source(port.number(), best.get());
      }
    }
    List<String> present =
        ports.stream()
            .flatMap(port -> port.gids().stream())
            .map(gid -> gid.index() + "=" + gid.address())
            .toList();
    throw new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        (present.isEmpty()
                ? device.name() + " has no address"
                : device.name() + " has no such GID; it has " + present)
            + Obstacle.of(device, ports.get(0)).map(obstacle -> ": " + obstacle).orElse(""));
  }
}
