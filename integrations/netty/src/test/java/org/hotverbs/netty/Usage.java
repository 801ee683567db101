package org.hotverbs.netty;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.io.File;
import java.io.UncheckedIOException;
import java.util.regex.Pattern;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
/** What this process holds, after a collection of garbage. */
record Usage(long threads, long descriptors, long heapBytes, long directBytes, long residentBytes) {
  static Usage now() {
    System.gc();
    return new Usage(
        threadNames().size(),
        new File("/proc/self/fd").list().length,
        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
        ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
            .mapToLong(BufferPoolMXBean::getMemoryUsed)
            .sum(),
        readResidentBytes());
  }

  /** Reads what {@link #toString} has written. */
  static Usage parse(String text) {
    long[] numbers =
        Pattern.compile("\\d+").matcher(text).results().mapToLong(each -> Long.parseLong(each.group())).toArray();
    return new Usage(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]);
  }

  private static long readResidentBytes() {
    try {
      return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ", 3)[1]) * 4096;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
