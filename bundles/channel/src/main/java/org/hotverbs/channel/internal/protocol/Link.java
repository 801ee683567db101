package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import org.hotverbs.rdma.RdmaException;

/**
 * One queue pair, as the protocol sees it. No call waits. One that cannot go ahead says so, and the
 * link has the protocol transmit again once it can.
 */
public interface Link {
  int NO_PACKET = -1;

  /** A window of the peer's. */
  interface PeerWindow {
    long length();

    void close();
  }

  /** Returns the memory in which packets are built. */
  ByteBuffer packets();

  /**
   * Returns the offset of a free packet buffer, which must be sent next, or {@link #NO_PACKET}. A
   * packet that is not urgent waits behind a few others, so that small messages share one.
   */
  int claimPacket(boolean urgent);

  void send(int at, int length);

  /**
   * Returns whether the device can use the region, and else starts to register it.
   *
   * @throws RdmaException if the device has refused it; the next call tries again
   */
  boolean register(Region region);

  /** Returns what the peer needs to read a registered region. */
  byte[] descriptor(Region region);

  /**
   * Takes note of a window.
   *
   * @throws IllegalArgumentException if the bytes are no descriptor
   */
  PeerWindow importWindow(byte[] descriptor);

  /**
   * Starts a read, or returns false. Reads end in the order in which they start.
   *
   * @throws RdmaException if the memory or the window is unusable, which leaves the link as it was
   */
  boolean read(Region into, int intoOffset, int length, PeerWindow from, long offset);
}
