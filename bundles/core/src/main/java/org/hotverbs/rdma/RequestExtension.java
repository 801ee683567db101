package org.hotverbs.rdma;

import org.hotverbs.rdma.device.Feature;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A typed addition to a request, which one kind of device understands. It is an immutable value
 * that no driver defines, so it stays valid through swaps, and can be made once and used for many
 * posts.
 */
@ProviderType
public interface RequestExtension {
  /** Returns what a device must declare for this to be posted. */
  Feature feature();

  /**
   * Checks the request that this is part of, during the post.
   *
   * @throws IllegalArgumentException if the two do not go together
   */
  void check(Opcode opcode, int flags, int length);
}
