package org.hotverbs.rdma;

import org.osgi.annotation.versioning.ProviderType;

/** Memory registered in one piece. Thread-safe. */
@ProviderType
public interface MemoryRegion extends LocalMemory {
  /** Deregisters the memory and frees nothing. A request that still needs it fails its queue. */
  @Override
  void close();
}
