package org.hotverbs.ffi;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.spi.Buffers;
import org.junit.jupiter.api.Test;

/** The AArch64 tier runs this with pages of 64 KiB. */
class PagesTest {
  private static final long PAGE = (int) SharedLibrary.libc().function("getpagesize").call();

  @Test
  void allocatedMemoryHasTheHostsPagesToItself() {
    List<ByteBuffer> pages = new ArrayList<>();
    List<ByteBuffer> neighbours = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      pages.add(Buffers.allocatePages(1 + i));
      neighbours.add(ByteBuffer.allocateDirect(5000));
    }
    for (ByteBuffer page : pages) {
      long start = Raw.addressOf(page);
      assertEquals(0, start % PAGE, "the offset in a page of " + PAGE);
      assertTrue(
          neighbours.stream().mapToLong(Raw::addressOf).allMatch(it -> (it & -PAGE) != start));
    }
  }
}
