package org.hotverbs.ibverbs;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;

/** Explains a failure that the limit on pinned memory may have caused. */
final class Memlock {
  private static final int RLIMIT_MEMLOCK = 8;
  private static final long UNLIMITED = -1;
  private static final Pattern PINNED_KIB = Pattern.compile("VmPin:\\s*(\\d{1,15})");

  private Memlock() {}

  /** Returns words to follow a request's own values, or none for an unrelated error number. */
  static String advice(int errno) {
    if (Math.abs(errno) != Errno.ENOMEM && Math.abs(errno) != Errno.EPERM) {
      return "";
    }
    String limit = limit();
    return " memlock="
        + limit
        + " pinned="
        + pinned()
        + (limit.equals("unlimited")
            ? "; the device or the host has run out: close what is not needed"
            : "; all registered memory and a NIC's queues count against that limit: raise it with ulimit -l, LimitMEMLOCK= (systemd) or --ulimit memlock= (containers)");
  }

  private static String limit() {
    try (Scratch limits = new Scratch(2 * Long.BYTES)) {
      if (SharedLibrary.libc().function("getrlimit").system(RLIMIT_MEMLOCK, limits.address(), 0)
          < 0) {
        return "unknown";
      }
      long bytes = Raw.getLong(limits.address());
      return bytes == UNLIMITED ? "unlimited" : Long.toString(bytes);
    }
  }

  private static String pinned() {
    try {
      Matcher line =
          PINNED_KIB.matcher(
              Files.readString(Path.of("/proc/self/status"), StandardCharsets.ISO_8859_1));
      return line.find() ? Long.toString(1024 * Long.parseLong(line.group(1))) : "unknown";
    } catch (IOException noProcfs) {
      return "unknown";
    }
  }
}
