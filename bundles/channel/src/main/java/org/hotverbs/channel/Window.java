package org.hotverbs.channel;

import java.util.concurrent.CompletableFuture;
import org.osgi.annotation.versioning.ProviderType;

/** Memory that a channel's peer may read, and not write. Thread-safe. */
@ProviderType
public interface Window extends AutoCloseable {
  /** Returns what the peer passes to {@link Channel#read}. */
  int key();

  /**
   * Takes the right away before it returns, which costs a round trip to the peer. Each read of the
   * peer's either has its bytes by then, or fails alone with kind {@code WITHDRAWN}. If the peer
   * does not answer within a second, its reads are ended all the same.
   */
  @Override
  void close();

  /** Closes without waiting. The peer may read the memory until the future completes. */
  CompletableFuture<Void> closeAsync();
}
