package org.hotverbs.rdma.urma;

import org.hotverbs.rdma.RequestExtension;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A peer's message queue pair, imported into a context: {@code batch.send(...).with(destination)}.
 * Thread-safe.
 */
@ProviderType
public interface Destination extends RequestExtension, AutoCloseable {
  @Override
  void close();
}
