package org.hotverbs.rdma.cm;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Connects a context's queue pairs through RDMA CM, in its TCP port space. Thread-safe.
 *
 * <p>The queue pairs are ordinary ones, and take receives before they are connected. Of {@link
 * ConnectOptions}, all but the MTU apply: that comes from the kernel's route, as does a service
 * level that is not set. Private data arrives padded with zeros to its limit, so it must tell its
 * own length.
 */
@ProviderType
public interface ConnectionManager {
  /** The most private data that goes with a request. */
  int MAX_REQUEST_DATA = 56;

  /** The most private data that goes with an acceptance. */
  int MAX_ACCEPT_DATA = 196;

  /** The most private data that goes with a rejection. */
  int MAX_REJECT_DATA = 148;

  /** Connects with default options and no private data. */
  default Connection connect(QueuePair queuePair, InetSocketAddress peer, Duration timeout)
      throws InterruptedException {
    return connect(queuePair, peer, new byte[0], ConnectOptions.builder().build(), timeout);
  }

  /**
   * Connects an unconnected queue pair to whoever listens at an address. If the peer refuses, or
   * the wait ends before it answers, the queue pair keeps its receives and can be tried again.
   *
   * @throws org.hotverbs.rdma.RejectedException if the peer's program says no
   * @throws RdmaException of kind {@code REFUSED} if nobody listens, or {@code TIMEOUT}
   */
  Connection connect(
      QueuePair queuePair,
      InetSocketAddress peer,
      byte[] privateData,
      ConnectOptions options,
      Duration timeout)
      throws InterruptedException;

  /**
   * Listens at an IP address of the context's port, or with a wildcard at all of them. A wildcard
   * takes the port number on every device, and rejects requests that come by another device or
   * port.
   *
   * @param local port 0 takes a free one
   * @param backlog how many requests may wait to be taken; further ones are rejected
   */
  ConnectionListener listen(InetSocketAddress local, int backlog);
}
