package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;

/** Where a channel's messages wait for the application. Used under the domain's lock. */
interface Inbox {
  /** Takes a copy of a valid record, or returns false and later calls {@link Exchange#unpause}. */
  boolean take(ByteBuffer packet, int record);

  void tick(long now);

  /** No more records will come. With {@code discard}, nobody wants those that wait. */
  void end(boolean discard);
}
