package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;

/**
 * A link that cannot read the peer's memory, so the peer sends the bytes, in order with its
 * packets. They arrive through {@link TwoSidedAccess}.
 */
public interface TwoSidedLink extends Link {
  /**
   * In place of a position: these bytes answer the oldest read. With none, its window was closed.
   */
  long ANSWER = -1;

  /** Returns whether {@link #sendBytes} may be called now. */
  boolean hasRoom();

  /**
   * Sends what remains in a buffer, which is free on return. The position is that in the payload.
   */
  void sendBytes(long position, ByteBuffer bytes);
}
