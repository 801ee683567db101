package org.hotverbs.rdma.cm;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueuePair;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A peer's wish to connect, to be answered once. The peer may have given up meanwhile. Thread-safe.
 */
@ProviderType
public interface ConnectionRequest extends AutoCloseable {
  InetSocketAddress peerAddress();

  byte[] privateData();

  /** Accepts with default options and no private data. */
  default Connection accept(QueuePair queuePair, Duration timeout) throws InterruptedException {
    return accept(queuePair, new byte[0], ConnectOptions.builder().build(), timeout);
  }

  /**
   * Connects an unconnected queue pair of the listener's context, and waits for the peer to
   * confirm. If it does not, the queue pair fails.
   */
  Connection accept(
      QueuePair queuePair, byte[] privateData, ConnectOptions options, Duration timeout)
      throws InterruptedException;

  void reject(byte[] privateData);

  /** Rejects the request, unless it has been answered. */
  @Override
  void close();
}
