package org.hotverbs.channel;

import org.osgi.annotation.versioning.ProviderType;

/** Memory that a channel's peer may read, and not write. Thread-safe. */
@ProviderType
public interface Window extends AutoCloseable {
  /** Returns what the peer passes to {@link Channel#read}. */
  int key();

  /** Takes the right away before it returns. */
  @Override
  void close();
}
