package org.hotverbs.rdma;

import org.osgi.annotation.versioning.ProviderType;

/** Ends the delivery of events when it is closed. Thread-safe. */
@ProviderType
public interface Subscription extends AutoCloseable {
  @Override
  void close();
}
