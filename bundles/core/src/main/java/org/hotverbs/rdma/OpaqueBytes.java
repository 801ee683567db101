package org.hotverbs.rdma;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A value that travels between hosts and that only a driver interprets. Its first byte names the
 * format of the rest. Immutable.
 */
public abstract sealed class OpaqueBytes permits QueueAddress, RegionDescriptor {
  /** The greatest length of {@link #toBytes()}. */
  public static final int MAX_BYTES = 4096;

  private final byte[] bytes;

  OpaqueBytes(String what, byte[] bytes, int minBytes) {
    if (bytes.length < minBytes || bytes.length > MAX_BYTES) {
      throw new IllegalArgumentException(
          "not a "
              + what
              + ", which has "
              + minBytes
              + " to "
              + MAX_BYTES
              + " bytes: length="
              + bytes.length);
    }
    this.bytes = bytes.clone();
  }

  public final byte[] toBytes() {
    return bytes.clone();
  }

  /** Returns the bytes after the first, once they are known to have this format and length. */
  final ByteBuffer body(String what, byte format, int length) {
    if (bytes[0] != format || bytes.length != length) {
      throw new IllegalArgumentException(
          "not a "
              + what
              + "; it is damaged, or comes from another kind of device: format="
              + bytes[0]
              + " length="
              + bytes.length);
    }
    return ByteBuffer.wrap(bytes).position(1);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return getClass().isInstance(other)
        && other instanceof OpaqueBytes that
        && Arrays.equals(bytes, that.bytes);
  }

  @Override
  public final int hashCode() {
    return Arrays.hashCode(bytes);
  }
}
