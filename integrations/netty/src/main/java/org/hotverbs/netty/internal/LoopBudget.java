package org.hotverbs.netty.internal;

import org.hotverbs.spi.DirectMemory;

/** How much memory the domain of one event loop may hold. */
final class LoopBudget {

  private LoopBudget() {}

  static long bytes() {
    Runtime runtime = Runtime.getRuntime();
    return bytes(runtime.maxMemory(), runtime.availableProcessors(), DirectMemory.limit());
  }

  /**
   * Small messages lie on the heap. Large ones lie in direct memory, most of which must be left for
   * Netty's buffers. A group has two loops for each processor, unless it is told otherwise.
   */
  static long bytes(long heapBytes, int processors, long directBytes) {
    long loops = 2L * processors;
    return Math.min(
        Math.max(8 << 20, heapBytes / loops), Math.max(1 << 20, directBytes / loops / 2));
  }

  /** Returns for how many streams a budget can read large messages ahead, at 512 KiB each. */
  static long largeReaders(long budgetBytes) {
    return budgetBytes / 4 / (512 << 10);
  }
}
