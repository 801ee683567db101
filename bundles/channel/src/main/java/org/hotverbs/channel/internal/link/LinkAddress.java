package org.hotverbs.channel.internal.link;

import java.net.InetAddress;
import java.util.stream.Stream;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.QueueEnd;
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

  /** Returns whether each is that of a RoCE or InfiniBand port with this address. */
  public boolean isAt(InetAddress port) {
    return Stream.concat(Stream.of(packets), Stream.ofNullable(bulk))
        .allMatch(
            it ->
                LinkSpec.partsOf(it)
                    .filter(parts -> parts.gid().equals(GidAddress.of(port)))
                    .isPresent());
  }
}
