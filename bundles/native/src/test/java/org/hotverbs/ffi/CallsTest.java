package org.hotverbs.ffi;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CallsTest {
  private static final boolean HAS_FOREIGN = Runtime.version().feature() >= 22;
  private static final String BEST = HAS_FOREIGN ? "FOREIGN ForeignCallSite" : "JNA JnaCallSite";
  private static final int EBADF = 9;

  @Test
  void theJdkDecides() throws Exception {
    assertEquals(BEST + " -9", inNewJvm("-Dnothing"));
  }

  @Test
  void theSettingForcesJna() throws Exception {
    assertEquals("JNA JnaCallSite -9", inNewJvm("-D" + Calls.PROPERTY + "=jna"));
  }

  @Test
  void memoryIsReachedWithoutTheModuleJdkUnsupported() throws Exception {
    assertEquals(BEST + " -9", inNewJvm("--limit-modules=java.logging,jdk.management"));
  }

  @Test
  void aBadSettingIsNamedAndIgnored() throws Exception {
    String output = inNewJvm("-D" + Calls.PROPERTY + "=jni");
    assertTrue(output.contains("ignoring hotverbs.native.calls=jni"), output);
    assertTrue(output.endsWith(BEST + " -9"), output);
  }

  @Test
  void eachThreadGetsItsOwnErrnoThroughCollections() throws Exception {
    CallSite close = SharedLibrary.libc().function("close");
    CallSite eventfd = SharedLibrary.libc().function("eventfd");
    CompletableFuture<Void> other =
        CompletableFuture.runAsync(
            () -> {
              for (int i = 0; i < 200_000; i++) {
                assertEquals(-EBADF, close.system(-1, 0, 0));
              }
            });
    for (int i = 0; !other.isDone(); i++) {
      assertEquals(-Errno.EINVAL, eventfd.system(0, -1, 0));
      if (i % 20_000 == 0) {
        System.gc();
      }
    }
    other.get();
  }

  @Test
  void nothingAllocatesEvenWithoutTheCompiler() throws Exception {
    assertEquals(BEST + " -9", inNewJvm("-Xint"));
  }

  @Test
  void aCallThatGivesErrnoAllocatesNothingOnceItIsCompiled() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    CallSite close = SharedLibrary.libc().function("close");
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInSameThread()
        .until(
            () -> {
              long before = threads.getCurrentThreadAllocatedBytes();
              for (int i = 0; i < 20_000; i++) {
                close.system(-1, 0, 0);
              }
              return threads.getCurrentThreadAllocatedBytes() == before;
            });
  }

  private static void assertNoAllocation() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    CallSite labs = SharedLibrary.libc().function("labs");
    CallSite close = SharedLibrary.libc().function("close");
    long allocated = -1;
    try (Scratch word = new Scratch(16)) {
      // The first rounds link the calls.
      for (int round = 0; round < 10 && allocated != 0; round++) {
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 500; i++) {
          // java.lang.foreign allocates to capture errno; the test above is about that.
          long errno = Calls.inUse() == Calls.JNA ? close.system(-1, 0, 0) : 0;
          Raw.putLong(word.address(), labs.call(-i) + labs.call(-i, 0, 0, 0) + errno);
          Raw.putLongRelease(
              word.address(), Raw.getInt(word.address()) + Raw.getLongVolatile(word.address()));
          Raw.copy(word.address(), word.address() + 8, 8);
        }
        allocated = threads.getCurrentThreadAllocatedBytes() - before;
      }
    }
    assertEquals(0, allocated);
  }

  private static String inNewJvm(String option) throws Exception {
    Process java =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                option,
                "-cp",
                System.getProperty("java.class.path"),
                Probe.class.getName())
            .redirectErrorStream(true)
            .start();
    String output =
        new String(java.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
    assertEquals(0, java.waitFor(), output);
    return output;
  }

  static final class Probe {
    private static void useEveryAccessor() {
      try (Scratch scratch = new Scratch(32)) {
        long at = scratch.address();
        Raw.putByte(at, 0x81);
        Raw.putShort(at + 1, 0x8382);
        Raw.putInt(at + 3, 0x87868584);
        Raw.putLong(at + 7, 0x8f8e8d8c8b8a8988L);
        Raw.putLongRelease(at + 16, Raw.getLongVolatile(at));
        Raw.copy(at + 8, at + 24, 7);
        assertEquals(
            "8182838485868788898a8b8c8d8e8f00".repeat(2),
            HexFormat.of().formatHex(Raw.getBytes(at, 32)));
        assertEquals((byte) 0x82, Raw.getByte(at + 1));
        assertEquals((short) 0x8382, Raw.getShort(at + 1));
        assertEquals(0x85848382, Raw.getInt(at + 1));
        assertEquals(0x8988878685848382L, Raw.getLong(at + 1));
      }
    }

    public static void main(String[] arguments) {
      useEveryAccessor();
      assertNoAllocation();
      CallSite close = SharedLibrary.libc().function("close");
      System.out.println(
          Calls.inUse()
              + " "
              + close.getClass().getName().replaceAll(".*\\.|/.*", "")
              + " "
              + close.system(-1, 0, 0));
    }
  }
}
