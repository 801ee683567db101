package org.hotverbs.channel.internal.protocol;

import org.jspecify.annotations.Nullable;

/**
 * A second queue pair beside a link, whose sends land in the receives that the other end has posted
 * for them. It moves bytes from memory to memory with no copy, and yet no memory has a key that a
 * peer could use. No call waits, and requests end in the order in which they start.
 */
public interface BulkQueue {
  /** Returns how long one request may be. */
  int maxBytes();

  /** Returns how much a channel should stage at most, unless one message is longer. */
  int maxStagingBytes();

  /**
   * Returns whether the device can use the region, and else starts to register it.
   *
   * @throws RdmaException if the device has refused it; the next call tries again
   */
  boolean register(Region region);

  /**
   * Returns whether a receive into the region can be posted now.
   *
   * @throws RdmaException if the memory is unusable, which leaves the link as it was
   */
  boolean canReceive(Region into);

  /** Posts a receive, or returns false. Its end goes to {@link ChannelProtocol#answerArrived}. */
  boolean receive(Region into, int offset, int length);

  /**
   * Posts a send, which with no region is empty, or returns false. Its end goes to {@link
   * ChannelProtocol#answerLeft}.
   *
   * @throws RdmaException if the memory is unusable, which leaves the link as it was
   */
  boolean send(@Nullable Region from, int offset, int length);
}
