package org.hotverbs.channel.internal.protocol;

import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** Hears once how an operation on the application's memory ended, when no device uses it. */
public interface Outcome {
  void ended(@Nullable RdmaException failure);
}
