package org.hotverbs.rdma;

import java.nio.ByteBuffer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Registered memory that requests can name. From the post of a request until its completion (for an
 * unsignalled one, a later completion of the same queue) the bytes that it names belong to the
 * device. Those of an inline request are free as soon as the post returns.
 */
@ProviderType
public interface LocalMemory extends AutoCloseable {
  long length();

  /**
   * Returns the memory, in native byte order: always the same object, so threads that move its
   * position each need a duplicate. It stays readable after {@link #close()}.
   *
   * @throws RdmaException if the memory was registered by its address
   */
  ByteBuffer buffer();

  /** Returns what a peer needs to reach this memory. Whoever has it has the region's rights. */
  RegionDescriptor descriptor();

  @Override
  void close();
}
