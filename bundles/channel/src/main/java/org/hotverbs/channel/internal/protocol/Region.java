package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;

/** Local memory that a {@link Link} can register with its device. */
public interface Region {
  /** Returns the memory. Nobody moves the buffer's position or limit. */
  ByteBuffer bytes();
}
