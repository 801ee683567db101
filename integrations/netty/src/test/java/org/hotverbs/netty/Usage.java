package org.hotverbs.netty;

import java.io.File;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
/** What this process holds, after a collection of garbage. */
record Usage(long threads, long descriptors, long heapBytes, long directBytes) {
  static Usage now() {
    System.gc();
    return new Usage(
        threadNames().size(),
        new File("/proc/self/fd").list().length,
        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
        ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .mapToLong(BufferPoolMXBean::getMemoryUsed)
            .sum());
  }

  /** Returns the names of Hotverbs' threads. */
  static List<String> threadNames() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.startsWith("hotverbs"))
        .sorted()
        .toList();
  }
}
