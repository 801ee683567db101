package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;

/** Where a channel's messages wait for the application. */
public interface Inbox {
  /**
   * Takes a copy of a valid record, or returns false and later calls {@link ReceiveStream#unpause}.
   */
  boolean take(ByteBuffer packet, int record);

  /** Does what had to wait for memory or for a device. */
  void step();

  /**
   * Returns for how many bytes of large messages that it has yet to hear of it expects to have
   * room. Those may be pushed unasked; if they do not fit after all, they are sent again.
   */
  int roomAhead();

  /** Notes how much the path holds, and how much the link lets it stage. */
  default void fitTo(int pathBytes, int maxStagingBytes) {}

  /** Gives back the memory that holds no message. */
  void trim();

  /** Gives back revocable memory whose message the application has not taken. */
  default void revoke() {}

  /** No more records will come. With {@code discard}, nobody wants those that wait. */
  void end(boolean discard);
}
