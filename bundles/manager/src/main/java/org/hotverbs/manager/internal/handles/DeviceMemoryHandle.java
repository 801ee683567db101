package org.hotverbs.manager.internal.handles;

import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.Objects;
import org.hotverbs.rdma.DeviceMemory;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Registration;

/** Memory on the device. */
final class DeviceMemoryHandle extends RegionHandle implements DeviceMemory {
  /** Each piece holds the control lock, and a swap waits for no more than one. */
  private static final int PIECE_BYTES = 1 << 20;

  DeviceMemoryHandle(ContextHandle context, Registration registration, long length) {
    super(context, registration, length, null);
  }

  @Override
  public long address() {
    return address;
  }

  @Override
  public ByteBuffer buffer() {
    throw new RdmaException(
        RdmaException.Kind.UNSUPPORTED,
        "memory on the device has no buffer: use copyFrom and copyTo");
  }

  @Override
  public void copyFrom(ByteBuffer source, long offset) {
    copy(source, offset, true);
  }

  @Override
  public void copyTo(ByteBuffer target, long offset) {
    if (target.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    copy(target, offset, false);
  }

  private void copy(ByteBuffer buffer, long offset, boolean toDevice) {
    ByteBuffer all = buffer.slice();
    Objects.checkFromIndexSize(offset, all.capacity(), length());
    while (all.hasRemaining()) {
      long at = address + offset + all.position();
      ByteBuffer piece = all.slice(all.position(), Math.min(all.remaining(), PIECE_BYTES));
      guard.control(
          session -> {
            requireOpen("region");
            if (toDevice) {
              session.copyToDevice(piece, at);
            } else {
              session.copyFromDevice(at, piece);
            }
            return this;
          });
      all.position(all.position() + piece.capacity());
    }
    buffer.position(buffer.limit());
  }
}
