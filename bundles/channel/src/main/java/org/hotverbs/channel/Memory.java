package org.hotverbs.channel;

import java.nio.ByteBuffer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Memory that reads and shared receives fill. It is registered with each device that needs it.
 * Thread-safe.
 */
@ProviderType
public interface Memory extends AutoCloseable {
  /** Returns the memory: always the same object, which the domain itself never moves. */
  ByteBuffer buffer();

  /** Deregisters the memory. A read that still needs it fails. */
  @Override
  void close();
}
