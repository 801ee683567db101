package org.hotverbs.rdma.device;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One port of a device at one moment. An unknown value is null.
 *
 * @param physicalState the kernel's number and word, as in {@code 5: LinkUp}
 * @param linkLayer {@code InfiniBand} or {@code Ethernet}
 * @param mtu the active RDMA MTU in bytes
 * @param gids the slots of the address table that are in use, by index
 */
public record PortInfo(
    int number,
    State state,
    @Nullable String physicalState,
    @Nullable String linkLayer,
    @Nullable Double rateGbps,
    @Nullable Integer lid,
    @Nullable Integer mtu,
    List<Gid> gids) {

  /** The logical state. Up to {@code ACTIVE_DEFER}, the order is that of the kernel's numbers. */
  public enum State {
    NOP,
    DOWN,
    INIT,
    ARMED,
    ACTIVE,
    ACTIVE_DEFER,
    UNKNOWN
  }

  public PortInfo {
    gids = List.copyOf(gids);
  }

  public boolean isActive() {
    return state == State.ACTIVE || state == State.ACTIVE_DEFER;
  }

  /** Returns the source address that is used unless another is asked for. */
  public Optional<Gid> defaultGid() {
    return gids.stream().min(Gid.PREFERENCE);
  }
}
