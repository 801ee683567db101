package org.hotverbs.netty.internal;

import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How much memory the domain of one event loop may hold. */
final class LoopBudget {
  private static final Pattern DIRECT_LIMIT =
      Pattern.compile("-XX:MaxDirectMemorySize=([0-9]{1,18})([kKmMgGtT]?)");

  private LoopBudget() {}

  static long bytes() {
    Runtime runtime = Runtime.getRuntime();
    return bytes(runtime.maxMemory(), runtime.availableProcessors(), jvmArguments());
  }

  /**
   * Small messages lie on the heap. Large ones lie in direct memory, most of which must be left for
   * Netty's buffers. A group has two loops for each processor, unless it is told otherwise.
   */
  static long bytes(long heapBytes, int processors, List<String> jvmArguments) {
    long loops = 2L * processors;
    return Math.min(
        Math.max(8 << 20, heapBytes / loops),
        Math.max(1 << 20, directLimit(jvmArguments) / loops / 2));
  }

  /** Returns for how many streams a budget can read large messages ahead, at 512 KiB each. */
  static long largeReaders(long budgetBytes) {
    return budgetBytes / 4 / (512 << 10);
  }

  private static long directLimit(List<String> jvmArguments) {
    long limit = Long.MAX_VALUE;
    for (String argument : jvmArguments) {
      Matcher flag = DIRECT_LIMIT.matcher(argument);
      if (flag.matches()) {
        String unit = flag.group(2).toLowerCase(Locale.ROOT);
        int shift = unit.isEmpty() ? 0 : 10 * ("kmgt".indexOf(unit) + 1);
        limit = Long.parseLong(flag.group(1)) << shift;
      }
    }
    return limit;
  }

  private static List<String> jvmArguments() {
    try {
      return ManagementFactory.getRuntimeMXBean().getInputArguments();
    } catch (LinkageError | SecurityException e) {
      Housekeeping.LOG.log(
          Level.INFO,
          "cannot read -XX:MaxDirectMemorySize; if it is set, add the module java.management: "
              + e);
      return List.of();
    }
  }
}
