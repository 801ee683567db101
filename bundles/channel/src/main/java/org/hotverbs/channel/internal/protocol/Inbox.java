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

  /** Gives back the memory that holds no message. */
  void trim();

  /** Gives back revocable memory whose message the application has not taken. */
  default void revoke() {}

  /** No more records will come. With {@code discard}, nobody wants those that wait. */
  void end(boolean discard);
}
