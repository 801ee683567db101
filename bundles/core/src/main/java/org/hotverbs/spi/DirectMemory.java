package org.hotverbs.spi;

import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The JVM's limit on direct buffers, for which the JDK has no getter. */
public final class DirectMemory {
  private static final Pattern FLAG =
      Pattern.compile("-XX:MaxDirectMemorySize=([0-9]{1,18})([kKmMgGtT]?)");

  private static volatile long limit;

  private DirectMemory() {}

  /**
   * Returns the limit. Without the module {@code java.management}, it can only assume the default.
   */
  public static long limit() {
    if (limit == 0) {
      limit = limit(jvmArguments(), Runtime.getRuntime().maxMemory());
    }
    return limit;
  }

  /** The last flag wins, and 0 stands for the default, which is the size of the heap. */
  static long limit(List<String> jvmArguments, long heapBytes) {
    long bytes = 0;
    for (String argument : jvmArguments) {
      Matcher flag = FLAG.matcher(argument);
      if (flag.matches()) {
        String unit = flag.group(2).toLowerCase(Locale.ROOT);
        bytes =
            Long.parseLong(flag.group(1)) << (unit.isEmpty() ? 0 : 10 * ("kmgt".indexOf(unit) + 1));
      }
    }
    return bytes > 0 ? bytes : heapBytes;
  }

  private static List<String> jvmArguments() {
    try {
      return ManagementFactory.getRuntimeMXBean().getInputArguments();
    } catch (LinkageError | SecurityException noManagement) {
      return List.of();
    }
  }
}
