package org.hotverbs.rdma;

import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/** Memory registered once and handed out in slices. Thread-safe. */
@ProviderType
public interface MemoryPool extends AutoCloseable {
  /**
   * Takes a slice, or returns null if all are taken. Closing the slice gives it back, after which
   * the same object may go to another caller. Nothing is allocated. The slices share one key, so a
   * peer that is given one slice's descriptor is trusted with the pool.
   */
  @Nullable LocalMemory acquire();

  int available();

  /** Deregisters the memory of all slices. */
  @Override
  void close();
}
