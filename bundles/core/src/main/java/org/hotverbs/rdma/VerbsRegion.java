package org.hotverbs.rdma;

import java.nio.ByteBuffer;

/**
 * The parts of a RoCE or InfiniBand {@link RegionDescriptor}, for talking to peers written in C.
 */
public record VerbsRegion(long address, long length, int rkey) {
  private static final byte FORMAT = 1;
  private static final int BYTES = 21;

  /**
   * Takes a descriptor apart.
   *
   * @throws IllegalArgumentException if it is damaged, or not that of a RoCE or InfiniBand device
   */
  public static VerbsRegion from(RegionDescriptor descriptor) {
    ByteBuffer in = descriptor.body("RoCE or InfiniBand region descriptor", FORMAT, BYTES);
    long length = in.getLong();
    return new VerbsRegion(in.getLong(), length, in.getInt());
  }

  public RegionDescriptor toDescriptor() {
    return RegionDescriptor.fromBytes(
        ByteBuffer.allocate(BYTES)
            .put(FORMAT)
            .putLong(length)
            .putLong(address)
            .putInt(rkey)
            .array());
  }
}
