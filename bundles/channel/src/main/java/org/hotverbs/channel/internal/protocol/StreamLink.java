package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;

/** A link on which bytes can follow between the packets, in long pieces and with no copy. */
public interface StreamLink extends Link {
  /** Returns whether {@link #sendBytes} may be called now. */
  boolean hasRoom();

  /**
   * Sends what remains in a buffer, which is free on return. The position is that in the payload,
   * or {@link InBandAccess#ANSWER}.
   */
  void sendBytes(long position, ByteBuffer bytes);
}
