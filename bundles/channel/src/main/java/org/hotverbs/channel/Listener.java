package org.hotverbs.channel;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.rdma.RdmaException;
import org.osgi.annotation.versioning.ProviderType;

/** Where channels come in. Thread-safe. */
@ProviderType
public interface Listener extends AutoCloseable {
  InetSocketAddress address();

  /**
   * Returns the next channel.
   *
   * @throws RdmaException of kind {@code TIMEOUT} if none comes in time
   */
  Channel accept(Duration timeout) throws InterruptedException;

  CompletableFuture<Channel> acceptAsync(Duration timeout);

  /**
   * Refuses new channels, and aborts those that nobody has accepted; one on a shared receive
   * context counts as accepted. The port stays taken until the accepted ones end, since they resume
   * through it.
   */
  @Override
  void close();
}
