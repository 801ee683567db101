package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.jspecify.annotations.Nullable;

/** A spell in which this process has none of a resource. Only a child JVM may start one. */
final class Shortage {
  /** Stacks are so large that a limit on the address space stops threads and nothing else. */
  static final List<String> JVM_OPTIONS =
      List.of("-Xmx48m", "-XX:MaxDirectMemorySize=16m", "-Xss1g", "-XX:+UseSerialGC");

  private static final int RLIMIT_NOFILE = 7;
  private static final int RLIMIT_AS = 9;
  private static final long SPARE_ADDRESS_SPACE = 900L << 20;
  private static final CallSite GET_LIMIT = SharedLibrary.libc().function("getrlimit");
  private static final CallSite SET_LIMIT = SharedLibrary.libc().function("setrlimit");

  private static Object @Nullable [] ballast;

  private final Runnable end;

  private Shortage(Runnable end) {
    this.end = end;
  }

  void end() {
    end.run();
  }

  static Shortage ofDescriptors() {
    return limit(RLIMIT_NOFILE, 3);
  }

  /** Root is exempt from the limit on threads itself. */
  static Shortage ofThreads() throws IOException {
    String pages = Files.readString(Path.of("/proc/self/statm")).split(" ", 2)[0];
    long pageBytes = (int) SharedLibrary.libc().function("getpagesize").call();
    return limit(RLIMIT_AS, Long.parseLong(pages) * pageBytes + SPARE_ADDRESS_SPACE);
  }

  static Shortage ofDirectMemory() {
    List<ByteBuffer> held = new ArrayList<>();
    for (int size : new int[] {1 << 20, 512}) {
      try {
        while (true) {
          held.add(ByteBuffer.allocateDirect(size));
        }
      } catch (OutOfMemoryError full) {
        // The next size takes what is left.
      }
    }
    return new Shortage(held::clear);
  }

  /** Keeps the heap full for a while, taking whatever other threads free. */
  static void ofHeapFor(long nanos) {
    long end = System.nanoTime() + nanos;
    int size = 1 << 16;
    while (size > 1 || end - System.nanoTime() > 0) {
      try {
        Object[] more = new Object[size];
        more[0] = ballast;
        ballast = more;
      } catch (OutOfMemoryError full) {
        size = Math.max(1, size / 16);
      }
    }
    ballast = null; // Not a new object, for which there is no room.
  }

  private static Shortage limit(int resource, long value) {
    long before = setSoftLimit(resource, value);
    return new Shortage(() -> setSoftLimit(resource, before));
  }

  private static long setSoftLimit(int resource, long value) {
    try (Scratch limits = new Scratch(2 * Long.BYTES)) {
      assertEquals(0, (int) GET_LIMIT.call(resource, limits.address()));
      long before = Raw.getLong(limits.address());
      Raw.putLong(limits.address(), value);
      assertEquals(0, (int) SET_LIMIT.call(resource, limits.address()));
      return before;
    }
  }
}
