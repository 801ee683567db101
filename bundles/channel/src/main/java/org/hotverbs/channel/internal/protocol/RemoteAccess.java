package org.hotverbs.channel.internal.protocol;

/** How windows are opened and read on a link. No call waits. */
public interface RemoteAccess {
  /** A window of the peer's. */
  interface PeerWindow {
    long length();

    void close();
  }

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
  PeerWindow importWindow(int key, byte[] descriptor);

  /**
   * Starts a read, or returns false. Reads end in the order in which they start.
   *
   * @throws RdmaException if the memory or the window is unusable, which leaves the link as it was
   */
  boolean read(Region into, int intoOffset, int length, PeerWindow from, long offset);
}
