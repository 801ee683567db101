package org.hotverbs.discovery;

import java.util.List;
import java.util.Optional;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/**
 * A network interface at one moment.
 *
 * @param mac null if it has none, as loopback and tunnels do
 * @param megabitsPerSecond null if the kernel does not know
 * @param state the link's, in the kernel's words, such as {@code up}, {@code down} or {@code
 *     unknown}
 * @param drops received packets that the host has dropped
 * @param errors in both directions
 */
public record Netdev(
    String name,
    @Nullable String mac,
    long mtu,
    @Nullable Long megabitsPerSecond,
    String state,
    long drops,
    long errors) {
  /** Returns the one that carries a port's default address. */
  public static Optional<Netdev> of(PortInfo port, List<Netdev> all) {
    return port.defaultGid()
        .map(Gid::netdev)
        .flatMap(name -> all.stream().filter(it -> it.name.equals(name)).findFirst());
  }
}
