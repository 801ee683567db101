package org.hotverbs.channel.internal.protocol;

/** How the bytes of windows and large messages cross one link. No call waits. */
interface RemoteAccess {
  /**
   * Asks for bytes of a window, or returns false. Answers come in the order of asking.
   *
   * @throws RdmaException if the memory is unusable, which leaves the link as it was
   */
  boolean read(Region into, int intoOffset, int length, int key, int offset);

  /** As {@link #read}, for a part of a large message. Where those are pushed, it does nothing. */
  boolean pull(Region into, int intoOffset, int length, long position);

  /** Sends what the peer waits for, as far as the link has room. */
  void serve();
}
