package org.hotverbs.rdma;

import org.osgi.annotation.versioning.ProviderType;

/**
 * Receives that any of several queue pairs may use. They outlive the failure of one of those, and
 * complete in the order in which their messages end. Thread-safe.
 */
@ProviderType
public interface SharedReceiveQueue extends ReceiveQueue {
  /** Closes the queue pairs that draw on this queue, then flushes and frees it. */
  @Override
  void close();
}
