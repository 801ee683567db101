package org.hotverbs.transfer.internal.disk;

import java.nio.ByteBuffer;

/** Finds what may have been a hole. The JDK cannot ask a file where its holes are. */
public final class Zeros {
  /** A file system's usual block. */
  static final int PAGE_BYTES = 4096;

  private static final ByteBuffer PAGE = ByteBuffer.allocateDirect(PAGE_BYTES);

  private Zeros() {}

  /** Returns whether all that remains in a buffer is zeros. */
  public static boolean fill(ByteBuffer bytes) {
    for (int at = bytes.position(); at < bytes.limit(); at += PAGE_BYTES) {
      if (!fill(bytes, at, Math.min(PAGE_BYTES, bytes.limit() - at))) {
        return false;
      }
    }
    return true;
  }

  /** As above, for a range of at most a page. */
  static boolean fill(ByteBuffer bytes, int at, int length) {
    return bytes.get(at) == 0 && bytes.slice(at, length).mismatch(PAGE.slice(0, length)) < 0;
  }
}
