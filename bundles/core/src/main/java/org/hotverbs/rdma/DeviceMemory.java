package org.hotverbs.rdma;

import java.nio.ByteBuffer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Registered memory on the device itself. Requests and peers use it like any region, but Java can
 * only copy to and from it, so it has no {@link #buffer()}. Thread-safe.
 */
@ProviderType
public interface DeviceMemory extends MemoryRegion {
  /** Returns its first byte's address on the device, for the device's own libraries. */
  long address();

  /**
   * Copies the buffer's remaining bytes to an offset, and moves its position to its limit.
   *
   * @throws IndexOutOfBoundsException if they do not fit; nothing was copied
   */
  void copyFrom(ByteBuffer source, long offset);

  /** Fills the rest of a buffer from an offset, with the rules of {@link #copyFrom}. */
  void copyTo(ByteBuffer target, long offset);

  /** Deregisters and frees the memory. */
  @Override
  void close();
}
