package org.hotverbs.spi;

import org.hotverbs.rdma.RdmaException;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Posts and polls, which neither wait nor allocate. Each send queue, receive queue and completion
 * queue has one caller at a time; different ones are called at once, from application threads.
 *
 * <p>The manager counts what is outstanding, so a queue is never asked to hold more than its depth.
 */
@ConsumerType
public interface DataPath {
  /** What {@link #beginSleep} returns to decline. */
  int NO_DESCRIPTOR = -1;

  /**
   * Posts to a connected queue pair, and rings the doorbell.
   *
   * @return how many were accepted
   * @throws RdmaException if the queue pair is broken, which the manager then flushes
   */
  int postSend(long queuePair, Requests requests);

  /** Posts receives, with the rules of {@link #postSend}. */
  int postReceive(long queuePair, Requests requests);

  /** Posts shared receives, with the rules of {@link #postSend}. */
  default int postSharedReceive(long queue, Requests requests) {
    throw new RdmaException(
        RdmaException.Kind.UNSUPPORTED, "the driver has no shared receive queues");
  }

  /**
   * Hands at most {@code max} completions to the sink, and returns their number. A request that
   * fails is reported even if it is unsignalled.
   *
   * @param max from 1 to {@link Requests#MAX_BATCH}
   * @param detailed false if only tokens, statuses and queue pair numbers are needed
   */
  int poll(long completionQueue, CompletionSink sink, int max, boolean detailed);

  /**
   * Has {@code wakeup} run once when the next completion arrives; the manager polls again after
   * arming. The wake-up is quick, any thread may run it, and an extra one does no harm. After a
   * swap the manager arms anew.
   *
   * @return false if the device cannot notify, so that the manager has to poll at intervals
   */
  boolean arm(long completionQueue, Runnable wakeup);

  /**
   * Lets the calling thread sleep on the device itself, so that a completion wakes only that
   * thread. The manager polls once more, sleeps until the descriptor is readable or {@code wakeup}
   * runs, calls {@link #endSleep}, and polls. The next completion must cause one of the two.
   *
   * <p>A queue has one such sleeper at a time, while other threads may poll and arm it. Every sleep
   * is ended before its queue is destroyed or the session is paused.
   *
   * @return a descriptor that stays open until {@link #endSleep}; or {@link #NO_DESCRIPTOR}, and
   *     then the manager calls {@link #arm} instead
   */
  default int beginSleep(long completionQueue, Runnable wakeup) {
    return NO_DESCRIPTOR;
  }

  /** Says that the thread to which {@link #beginSleep} gave a descriptor no longer watches it. */
  default void endSleep(long completionQueue) {}
}
