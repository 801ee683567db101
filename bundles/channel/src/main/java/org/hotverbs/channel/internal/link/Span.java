package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import java.util.Set;
import java.util.stream.Stream;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Buffers;
import org.jspecify.annotations.Nullable;

/**
 * A range of native memory.
 *
 * @param buffer a view that nobody else has, or null if the application gave only an address
 * @param bytes the same memory for copying, or null if the processor may be unable to reach it
 */
public record Span(
    long address, int length, @Nullable ByteBuffer buffer, @Nullable ByteBuffer bytes) {
  /** Takes the bytes that remain in a buffer, or throws if no device could use them safely. */
  public static Span of(Rdma rdma, ByteBuffer given) {
    ByteBuffer view = Buffers.registrable(given, Set.of(Access.REMOTE_READ)).slice();
    return new Span(rdma.addressOf(view), view.capacity(), view, view);
  }

  /** On a host with an accelerator, a bare address may be one of its memory. */
  public static Span at(Rdma rdma, long address, int length) {
    ByteBuffer bytes = rdma.viewUnsafe(address, length);
    boolean hasAccelerator =
        Stream.concat(
                rdma.devices().stream().map(RdmaDevice::info),
                rdma.unusableDevices().keySet().stream())
            .anyMatch(device -> device.subsystem() == DeviceInfo.Subsystem.PCI);
    return new Span(address, length, null, hasAccelerator ? null : bytes);
  }

  public ByteBuffer requireBuffer() {
    if (buffer == null) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "memory that was registered by its address has no buffer: use it for windows and reads");
    }
    return buffer;
  }
}
