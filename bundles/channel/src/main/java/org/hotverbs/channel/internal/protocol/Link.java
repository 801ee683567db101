package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;

/**
 * What carries a channel's packets for a time. No call waits. One that cannot go ahead says so, and
 * the link has the protocol transmit again once it can.
 */
public interface Link {
  int NO_PACKET = -1;

  /** Returns the memory in which packets are built. */
  ByteBuffer packets();

  int maxPacketBytes();

  /**
   * Returns the offset of a free packet buffer, which must be sent next, or {@link #NO_PACKET}. A
   * packet that is not urgent may wait behind a few others, so that small messages share one.
   */
  int claimPacket(boolean urgent);

  void send(int at, int length);
}
