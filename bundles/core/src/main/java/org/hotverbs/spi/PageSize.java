package org.hotverbs.spi;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;

/** The size of this host's pages, which the JDK does not tell. */
final class PageSize {
  private static final int X86_64 = 4096;
  private static final int LARGEST = 64 << 10;
  private static final long AT_PAGESZ = 6;

  // Not in a static initialiser, which would fail for good if memory ran out in it.
  private static volatile int known;

  private PageSize() {}

  static int bytes() {
    int size = known;
    if (size == 0) {
      size = "amd64".equals(System.getProperty("os.arch")) ? X86_64 : fromKernel();
      known = size;
    }
    return size;
  }

  /** Reads the auxiliary vector, which is pairs of a key and a value. */
  private static int fromKernel() {
    String problem = "it has no AT_PAGESZ";
    try (InputStream in = new FileInputStream("/proc/self/auxv")) {
      LongBuffer words =
          ByteBuffer.wrap(in.readAllBytes()).order(ByteOrder.nativeOrder()).asLongBuffer();
      for (int key = 0; key + 1 < words.limit(); key += 2) {
        if (words.get(key) == AT_PAGESZ) {
          return (int) words.get(key + 1);
        }
      }
    } catch (IOException e) {
      problem = e.toString();
    }
    System.getLogger(PageSize.class.getName())
        .log(
            Level.INFO,
            "assuming pages of 64 KiB, which is safe but may waste memory, since /proc/self/auxv does not give their size: "
                + problem);
    return LARGEST;
  }
}
