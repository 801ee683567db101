package org.hotverbs.manager;

import org.hotverbs.rdma.QueuePair;
import org.jspecify.annotations.Nullable;

/**
 * Something that an application holds open.
 *
 * @param owner the bundle that opened it
 * @param context numbers its context within the device
 * @param number a queue pair's number, or null
 * @param state a queue pair's state, or null
 * @param size a queue's entries or a region's bytes, or null
 * @param outstanding a queue's requests that are not yet retired, or null
 */
public record Resource(
    String device,
    String owner,
    int context,
    Type type,
    @Nullable Integer number,
    QueuePair.@Nullable State state,
    @Nullable Long size,
    @Nullable Integer outstanding) {
  /** The kinds of handle. */
  public enum Type {
    CONTEXT,
    COMPLETION_QUEUE,
    SHARED_RECEIVE_QUEUE,
    QUEUE_PAIR,
    REGION,
    IMPORT,
    LISTENER,
    CONNECTION
  }
}
