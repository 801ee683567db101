package org.hotverbs.channel.internal.link;

import java.util.Objects;
import java.util.stream.Stream;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.channel.internal.wire.QueueEnd;
import org.hotverbs.rdma.FabricEndpoint;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.device.GidAddress;
import org.jspecify.annotations.Nullable;

/** Where the other end's queue pairs are. A sealed link has none for bulk. */
public record LinkAddress(QueueAddress packets, @Nullable QueueAddress bulk) {
  /**
   * Reads what the peer has said of its end.
   *
   * @throws IllegalArgumentException if that does not fit a link of this kind
   */
  public static LinkAddress of(QueueEnd end, boolean sealed) {
    if (sealed ? end.key().length != Seal.KEY_BYTES : end.maxBulkBytes() < Packet.MAX_BYTES) {
      throw new IllegalArgumentException(
          "the peer's end of the link lacks its " + (sealed ? "key" : "bulk queue"));
    }
    return new LinkAddress(
        QueueAddress.fromBytes(end.address()),
        sealed ? null : QueueAddress.fromBytes(end.bulkAddress()));
  }

  /** Returns whether each leads to a port, as far as its fabric sends to IP addresses at all. */
  public boolean isAt(PortAddress port) {
    GidAddress named = GidAddress.of(port.address());
    return Stream.concat(Stream.of(packets), Stream.ofNullable(bulk))
        .allMatch(
            it ->
                port.fabric() == PortAddress.Fabric.LIBFABRIC
                    ? Objects.requireNonNullElse(FabricEndpoint.from(it).ipAddress(), named)
                        .equals(named)
                    : !port.speaksRoce()
                        || LinkSpec.partsOf(it)
                            .filter(parts -> parts.gid().equals(named))
                            .isPresent());
  }
}
