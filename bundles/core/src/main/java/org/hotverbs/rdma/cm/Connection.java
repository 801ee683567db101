package org.hotverbs.rdma.cm;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/**
 * What RDMA CM keeps for a connected queue pair. The two end together: a disconnect by either side
 * fails the queue pair, which flushes it, and a queue pair that fails, is reset or is closed
 * disconnects. Thread-safe.
 */
@ProviderType
public interface Connection extends AutoCloseable {
  InetSocketAddress localAddress();

  InetSocketAddress peerAddress();

  /** Returns what the peer sent with its request or acceptance. */
  byte[] privateData();

  /** Waits for the connection to end, and returns why, or nothing if the time runs out. */
  Optional<String> awaitEnd(Duration timeout) throws InterruptedException;

  /** Says whether the peer has disconnected, which its kernel also does when its process dies. */
  boolean isEndedByPeer();

  /** Disconnects. The queue pair can then be reset or closed. */
  @Override
  void close();
}
