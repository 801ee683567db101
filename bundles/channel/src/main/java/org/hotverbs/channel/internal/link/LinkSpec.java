package org.hotverbs.channel.internal.link;

import java.util.Optional;
import java.util.OptionalInt;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.VerbsEndpoint;

/**
 * Where a link starts, and how its packets are sent.
 *
 * @param optional whether its channel can do without it, so that a lack of locked memory fails the
 *     link and not a call
 * @param sealed whether its channel is encrypted
 */
public record LinkSpec(
    Port port,
    ConnectOptions options,
    int maxMtu,
    long peerProcess,
    boolean optional,
    boolean sealed) {
  public static final int MAX_MTU = 4096;

  /** What links must have in common to share a context. */
  record Port(PortAddress address, OptionalInt gidIndex, OptionalInt partitionKey) {
    ContextOptions.Builder contextOptions() {
      ContextOptions.Builder options = ContextOptions.builder().port(address.port());
      if (address.fabric() == PortAddress.Fabric.ROCE) {
        options.address(address.address());
      }
      gidIndex.ifPresent(options::gidIndex);
      partitionKey.ifPresent(options::partitionKey);
      return options;
    }
  }

  /** One set of options serves all of a host's ports, so each takes those that apply to it. */
  public static LinkSpec of(
      PortAddress address,
      FabricOptions fabric,
      long peerProcess,
      boolean optional,
      boolean sealed) {
    return new LinkSpec(
        new Port(
            new PortAddress(
                address.device(), address.port(), address.fabric(), address.address(), false),
            address.isSoftware() ? OptionalInt.empty() : fabric.gidIndex(),
            address.fabric() == PortAddress.Fabric.INFINIBAND
                ? fabric.partitionKey()
                : OptionalInt.empty()),
        ConnectOptions.builder()
            .trafficClass(fabric.trafficClass().orElse(0))
            .serviceLevel(fabric.serviceLevel().orElse(0))
            .build(),
        fabric.mtu().orElse(MAX_MTU),
        peerProcess,
        optional,
        sealed);
  }

  /** Takes an address apart, unless it is of another fabric than RoCE and InfiniBand. */
  public static Optional<VerbsEndpoint> partsOf(QueueAddress address) {
    try {
      return Optional.of(VerbsEndpoint.from(address));
    } catch (IllegalArgumentException otherFabric) {
      return Optional.empty();
    }
  }

  /**
   * Lowers the MTU in an address. Each end takes the smaller of its own and the other's, so an end
   * that does this to both addresses decides for both, and the other needs to know nothing of it.
   */
  QueueAddress limit(QueueAddress address) {
    return maxMtu == MAX_MTU
        ? address
        : partsOf(address)
            .map(
                it ->
                    new VerbsEndpoint(
                            it.lid(),
                            it.queuePair(),
                            it.psn(),
                            it.gid(),
                            Math.min(maxMtu, it.mtu()),
                            it.readDepth())
                        .toAddress())
            .orElse(address);
  }
}
