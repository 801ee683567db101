package org.hotverbs.rdma;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.hotverbs.rdma.device.GidAddress;

/**
 * The parts of a RoCE or InfiniBand {@link QueueAddress}, for talking to peers written in C.
 *
 * @param lid the InfiniBand LID. On RoCE it is 0, but a software device that does not listen on UDP
 *     port 4791 puts its port here
 * @param psn the first packet sequence number that this end sends
 * @param mtu the largest path MTU that this end accepts, in bytes
 * @param readDepth how many of the peer's reads and atomics this end serves at once
 */
public record VerbsEndpoint(
    int lid, int queuePair, int psn, GidAddress gid, int mtu, int readDepth) {
  private static final byte FORMAT = 1;
  private static final int BYTES = 30;

  public VerbsEndpoint {
    Bounds.within("lid", lid, 0, 0xffff);
    Bounds.within("queuePair", queuePair, 0, 0xffffff);
    Bounds.within("psn", psn, 0, 0xffffff);
    Objects.requireNonNull(gid, "gid");
    Bounds.mtu(mtu);
    Bounds.within("readDepth", readDepth, 0, 255);
  }

  /**
   * Takes an address apart.
   *
   * @throws IllegalArgumentException if it is damaged, or not that of a RoCE or InfiniBand device
   */
  public static VerbsEndpoint from(QueueAddress address) {
    ByteBuffer in = address.body("RoCE or InfiniBand queue address", FORMAT, BYTES);
    return new VerbsEndpoint(
        in.getChar(),
        in.getInt(),
        in.getInt(),
        new GidAddress(in.getLong(), in.getLong()),
        in.getChar(),
        Byte.toUnsignedInt(in.get()));
  }

  public QueueAddress toAddress() {
    return QueueAddress.fromBytes(
        ByteBuffer.allocate(BYTES)
            .put(FORMAT)
            .putChar((char) lid)
            .putInt(queuePair)
            .putInt(psn)
            .put(gid.toBytes())
            .putChar((char) mtu)
            .put((byte) readDepth)
            .array());
  }
}
