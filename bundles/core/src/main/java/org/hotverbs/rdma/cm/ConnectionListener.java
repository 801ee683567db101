package org.hotverbs.rdma.cm;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import org.hotverbs.rdma.RdmaException;
import org.osgi.annotation.versioning.ProviderType;

/** Takes requests for connections. Thread-safe. */
@ProviderType
public interface ConnectionListener extends AutoCloseable {
  InetSocketAddress address();

  /**
   * Waits for the oldest request, and returns nothing if the time runs out.
   *
   * @throws RdmaException if the listener is closed or its device is lost, also while waiting
   */
  Optional<ConnectionRequest> next(Duration timeout) throws InterruptedException;

  /** Rejects the requests that were not taken. Connections stay. */
  @Override
  void close();
}
