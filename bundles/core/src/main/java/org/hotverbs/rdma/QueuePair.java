package org.hotverbs.rdma;

import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/**
 * One end of a reliable connection. Thread-safe; posts to the same side take turns.
 *
 * <p>An accepted signalled request ends in exactly one completion, in the order of posting. An
 * unsignalled one is retired silently when a later one succeeds. When the queue pair fails, is
 * reset or is closed, every request not yet retired completes with an error, receives and
 * unsignalled ones too; the error means that its outcome is unknown.
 */
@ProviderType
public interface QueuePair extends ReceiveQueue {
  /** The life of a queue pair. */
  enum State {
    /** Takes receives, but no sends yet. */
    UNCONNECTED,
    CONNECTED,
    /** Flushed. {@link QueuePair#failure()} says why, and {@link QueuePair#reset()} starts anew. */
    FAILED,
    CLOSED
  }

  /** Returns the number that completions carry. It never changes. */
  int number();

  /** Returns what the peer passes to {@link #connect}. A reset changes it. */
  QueueAddress address();

  State state();

  /**
   * Names what carries the packets now, if the device has a choice: the software device says {@code
   * shm} or {@code udp}. It does not wait for a driver, and is empty without one.
   */
  Optional<String> wire();

  /** Returns why the queue pair failed, if it has. */
  Optional<String> failure();

  default void connect(QueueAddress peer) {
    connect(peer, ConnectOptions.builder().build());
  }

  /** Aims this end at the peer, which must do the same. Nothing is sent. */
  void connect(QueueAddress peer, ConnectOptions options);

  /** Posts a whole batch; see {@link #post(SendBatch, int)}. */
  default int post(SendBatch batch) {
    return post(batch, 0);
  }

  /**
   * Posts the requests of a batch from index {@code from} on, without allocating. The batch is left
   * as it was and may be changed at once.
   *
   * @return how many were accepted, which is fewer if the queue is full: poll, then post the rest.
   *     An invalid request also ends the count, and throws when it is the first.
   * @throws RdmaException if the queue pair is not connected; nothing was accepted
   */
  int post(SendBatch batch, int from);

  /**
   * Sets the service level, from 0 to 15. On a connected queue pair it needs {@link
   * org.hotverbs.rdma.device.Feature#LIVE_SERVICE_LEVEL}.
   */
  void setServiceLevel(int level);

  /** Flushes all requests and makes the queue pair unconnected, ready for another peer. */
  void reset();

  /** Flushes all requests into their completion queues, and frees the queue pair. */
  @Override
  void close();
}
