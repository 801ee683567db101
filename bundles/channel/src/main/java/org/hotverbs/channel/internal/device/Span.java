package org.hotverbs.channel.internal.device;

import java.nio.ByteBuffer;
import java.util.Set;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Buffers;
import org.jspecify.annotations.Nullable;

/**
 * A range of native memory.
 *
 * @param buffer a view that nobody else has, or null if the application gave only an address
 */
public record Span(long address, int length, @Nullable ByteBuffer buffer) {
  /** Takes the bytes that remain in a buffer, or throws if no device could use them safely. */
  public static Span of(Rdma rdma, ByteBuffer given) {
    ByteBuffer view = Buffers.registrable(given, Set.of(Access.REMOTE_READ)).slice();
    return new Span(rdma.addressOf(view), view.capacity(), view);
  }

  public static Span at(long address, int length) {
    if (address <= 0 || length <= 0 || address + length < 0) {
      throw new IllegalArgumentException(
          "not a range of memory: address=0x" + Long.toHexString(address) + " length=" + length);
    }
    return new Span(address, length, null);
  }

  ByteBuffer requireBuffer() {
    if (buffer == null) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "memory that was registered by its address has no buffer: use it for windows and reads");
    }
    return buffer;
  }
}
