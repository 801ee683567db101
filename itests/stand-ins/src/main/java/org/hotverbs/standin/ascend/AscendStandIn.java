package org.hotverbs.standin.ascend;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.standin.CSources;
import org.hotverbs.standin.SysfsTree;
import org.jspecify.annotations.Nullable;

/** The libraries, built once for a JVM. */
public final class AscendStandIn {
  /** The device that {@link #plugInto} makes. */
  public static final String DEVICE = "ascend_0000:c1:00.0";

  /** A system property that names a build of rdma_lite to test in place of the stand-in. */
  private static final String OTHER_LITE = "hotverbs.test.rdma-lite";

  private static @Nullable AscendStandIn built;

  private final CSources sources = new CSources(AscendStandIn.class, "lite.h", "lite.c", "npu.c");
  private final Path npuPath = sources.library("libnpu.so", "npu.c");
  private final SharedLibrary npu = SharedLibrary.loadGlobally(npuPath.toString());
  private final Path lite = sources.library("liblite.so", "lite.c", npuPath.toString());

  private AscendStandIn() {}

  public static synchronized AscendStandIn get() {
    if (built == null) {
      built = new AscendStandIn();
    }
    return built;
  }

  public static void plugInto(Path sysfs) throws IOException {
    new SysfsTree(sysfs).pciFunction("bus/pci/devices/0000:c1:00.0", 0x19e5, 0xd802);
  }

  public CSources sources() {
    return sources;
  }

  /** Returns the driver's settings. */
  public Map<String, String> settings() {
    return settings(System.getProperty(OTHER_LITE, lite.toString()));
  }

  /** Returns settings for a library that lacks every optional function. */
  public Map<String, String> settingsForOldestLibrary() {
    return settings(
        sources.library("liboldest.so", "-DOLDEST", "lite.c", npuPath.toString()).toString());
  }

  /** Calls a function of {@code npu.c}. */
  public long call(String function, long... arguments) {
    long[] three = Arrays.copyOf(arguments, 3);
    return npu.function("npu_" + function).call(three[0], three[1], three[2]);
  }

  private Map<String, String> settings(String library) {
    return Map.of(
        "hotverbs.hns-roce.library",
        library,
        "hotverbs.hns-roce.runtime.library",
        npuPath.toString());
  }
}
