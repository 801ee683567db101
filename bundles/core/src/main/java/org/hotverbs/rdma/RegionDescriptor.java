package org.hotverbs.rdma;

import java.nio.ByteBuffer;

/**
 * All that a peer needs to reach a region: a format byte, the length as eight big-endian bytes,
 * then the driver's part. Send it by any means, as bytes, and keep it from others: it holds the
 * key.
 */
public final class RegionDescriptor extends OpaqueBytes {
  private final long length;

  private RegionDescriptor(byte[] bytes) {
    super("region descriptor", bytes, 1 + Long.BYTES);
    length = ByteBuffer.wrap(toBytes()).getLong(1);
    if (length < 0) {
      throw new IllegalArgumentException("not a region descriptor: length=" + length);
    }
  }

  public static RegionDescriptor fromBytes(byte[] bytes) {
    return new RegionDescriptor(bytes);
  }

  public long length() {
    return length;
  }
}
