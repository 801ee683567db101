package org.hotverbs.rdma;

import org.osgi.annotation.versioning.ProviderType;

/** A peer's memory, imported into a context. Thread-safe. */
@ProviderType
public interface RemoteRegion extends AutoCloseable {
  long length();

  @Override
  void close();
}
