package org.hotverbs.rdma;

import org.osgi.annotation.versioning.ProviderType;

/** Takes buffers for incoming sends, which use them in the order of posting. Thread-safe. */
@ProviderType
public interface ReceiveQueue extends AutoCloseable {
  /** Posts a whole batch; see {@link #post(ReceiveBatch, int)}. */
  default int post(ReceiveBatch batch) {
    return post(batch, 0);
  }

  /**
   * Posts the receives of a batch from index {@code from} on, without allocating.
   *
   * @return how many were accepted, which is fewer if the queue is full. An invalid request also
   *     ends the count, and throws when it is the first.
   */
  int post(ReceiveBatch batch, int from);

  @Override
  void close();
}
