package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;

/** Local memory that a link can register with its device. */
public interface Region {
  /** Returns the memory. Nobody moves the buffer's position or limit. */
  ByteBuffer bytes();

  /** Returns a view of a range, which is good until the next call. It allocates only at first. */
  ByteBuffer view(int offset, int length);

  int length();

  /** Returns false once the application has closed the memory. */
  boolean isOpen();
}
