package org.hotverbs.ffi;

import java.nio.ByteBuffer;

/** What Java cannot do by itself. All else in this package is built on these four. Thread-safe. */
interface Linker {
  /** Returns the address of one of the C library's own functions. */
  long find(String symbol);

  CallSite bind(long address);

  /** Returns the address of a direct buffer's byte 0. */
  long addressOf(ByteBuffer direct);

  ByteBuffer view(long address, int length);
}
