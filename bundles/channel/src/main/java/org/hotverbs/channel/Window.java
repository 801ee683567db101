package org.hotverbs.channel;

import java.util.concurrent.CompletableFuture;
import org.osgi.annotation.versioning.ProviderType;

/** Memory that a channel's peer may read, and not write. Thread-safe. */
@ProviderType
public interface Window extends AutoCloseable {
  /** Returns what the peer passes to {@link Channel#read}. */
  int key();

  /**
   * Takes the right away before it returns. Each read of the peer's either has had its bytes sent
   * by then, or fails alone with kind {@code WITHDRAWN}. A peer that holds an answer up for a
   * second loses its queue pair.
   */
  @Override
  void close();

  /** Closes without waiting. The peer may read the memory until the future completes. */
  CompletableFuture<Void> closeAsync();
}
