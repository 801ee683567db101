package org.hotverbs.channel;

import java.nio.ByteBuffer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Memory that reads and shared receives fill, and that sends and windows use with no copy. It is
 * registered with each device that needs it. Thread-safe.
 */
@ProviderType
public interface Memory extends AutoCloseable {
  /**
   * Returns the memory: always the same object, which the domain itself never moves.
   *
   * @throws org.hotverbs.rdma.RdmaException if the memory was registered by its address
   */
  ByteBuffer buffer();

  /**
   * Closes the windows on the memory, and deregisters it. A read that still needs it fails, and so
   * does a channel whose peer has yet to get a message from it.
   */
  @Override
  void close();
}
