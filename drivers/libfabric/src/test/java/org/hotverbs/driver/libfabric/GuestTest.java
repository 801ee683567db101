package org.hotverbs.driver.libfabric;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What loading libfabric does to a JVM, each in one of its own. */
class GuestTest {
  @TempDir Path folder;

  /** Starts as its argument says, and then has the JVM's signal handler take null checks. */
  static final class Program {
    private static volatile int[] array = new int[1];

    private static int lengthOf(int[] some) {
      return some.length;
    }

    public static void main(String[] how) throws IOException {
      switch (how[0]) {
        case "bare" ->
            SharedLibrary.load(System.getProperty("hotverbs.libfabric.library", "libfabric.so.1"));
        case "unused" -> {
          try (DeviceManager manager =
              DeviceManager.open(
                  Settings.of(Map.of(Settings.SYSFS, "/nonexistent")),
                  List.of(new LibfabricDriver()))) {
            assertNull(manager.drivers().get(0).reason());
          }
        }
        default -> Providers.start(how[0]);
      }
      String maps = Files.readString(Path.of("/proc/self/maps"));
      System.out.println(
          "libfabric=" + maps.contains("/libfabric.so") + " psm=" + maps.contains("libinfinipath"));
      int caught = 0;
      for (int i = 1; i <= 200_000; i++) {
        try {
          lengthOf(i % 50_000 == 0 ? null : array);
        } catch (NullPointerException expected) {
          caught++;
        }
      }
      System.out.println("caught " + caught);
    }
  }

  private String run(String how) throws Exception {
    Providers.require(Providers.TCP);
    ProcessBuilder java =
        new ProcessBuilder(
            System.getProperty("java.home") + "/bin/java",
            "--enable-native-access=ALL-UNNAMED",
            "-Xbatch",
            "-Dhotverbs.libfabric.library="
                + System.getProperty("hotverbs.libfabric.library", "libfabric.so.1"),
            "-cp",
            System.getProperty("java.class.path"),
            Program.class.getName(),
            how);
    java.environment().keySet().removeIf(name -> name.endsWith("_NO_BACKTRACE"));
    Process process = java.directory(folder.toFile()).redirectErrorStream(true).start();
    return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8)
        + "status "
        + process.waitFor();
  }

  @Test
  void nullChecksInCompiledCodeStillWork() throws Exception {
    String printed = run(Providers.TCP);
    assertTrue(
        printed.contains("libfabric=true") && printed.endsWith("caught 4\nstatus 0"), printed);
  }

  @Test
  void withoutTheDriversCareTheyWouldKillTheJvm() throws Exception {
    String printed = run("bare");
    assumeTrue(printed.contains("psm=true"), "this build lacks the library that takes the signals");
    assertFalse(printed.contains("caught 4"), printed);
  }

  @Test
  void aHostWithNoSuchDeviceNeverLoadsIt() throws Exception {
    String printed = run("unused");
    assertTrue(printed.contains("libfabric=false") && printed.endsWith("status 0"), printed);
  }
}
