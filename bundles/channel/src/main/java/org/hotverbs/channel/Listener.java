package org.hotverbs.channel;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;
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
   * Has {@link Domain#progress} of the listener's domain hand each new channel to a consumer, or
   * with null to nobody.
   */
  void setHandler(@Nullable Consumer<? super Channel> accepted);

  /**
   * Refuses new channels, aborts those that nobody has accepted, and frees the port. A channel on a
   * shared receive context counts as accepted. Accepted channels live on, but one whose TCP
   * connection then breaks cannot resume.
   */
  @Override
  void close();
}
