package org.hotverbs.standin.ascend;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.standin.CSources;
import org.hotverbs.standin.SysfsTree;
import org.jspecify.annotations.Nullable;

/** The libraries, built once for a JVM and laid out as the Ascend driver and CANN are. */
public final class AscendStandIn {
  /** The device that {@link #plugInto} makes. */
  public static final String DEVICE = "ascend_0000:c1:00.0";

  /** The NPU's context in CANN. */
  public static final int CONTEXT = 0xc0;

  public static final String LITE_SETTING = "hotverbs.hns-roce.library";
  public static final String CANN_SETTING = "hotverbs.hns-roce.cann";

  /** What is amiss with the NPU, as {@code npu.h} numbers it. */
  public enum Condition {
    PORT_DOWN,
    NO_LITE,
    NO_ADDRESS,
    OLD_SERVICE,
    OLD_KERNEL,
    /** 1 if it has opened the NIC, 2 if it has only started HCCP, and 3 if it is about to. */
    HCCL,
    /** How many control calls are asked to come again. */
    BUSY_CALLS,
    /** The code of a port's MTU that is not 4096. */
    PATH_MTU,
    /** The attributes of a queue pair end before its MTU. */
    BEFORE_9_2,
    /** Set by the stand-in: the most reads that were posted between two fences. */
    READ_DEPTH
  }

  private static @Nullable AscendStandIn built;

  private final CSources sources =
      new CSources(
          AscendStandIn.class, "lite.h", "lite.c", "npu.h", "npu.c", "cann.c", "hccp.h", "hccp.c");
  private final Path npuPath = onceInTheJvm("libascend_hal.so", "npu.c", "cann.c");
  private final SharedLibrary npu = SharedLibrary.loadGlobally(npuPath.toString());
  private final Path lite = onceInTheJvm("liblite.so", "lite.c", npuPath.toString());
  private final Path ra = onceInTheJvm("libra.so", "hccp.c", lite.toString(), npuPath.toString());
  private final Path cann = layOutCann("cann", ra);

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

  /**
   * Returns the driver's settings. A system property with {@code hotverbs.test} in place of {@code
   * hotverbs} names a build of the vendor's libraries to test instead.
   */
  public Map<String, String> settings() {
    Map<String, String> settings =
        new HashMap<>(Map.of(LITE_SETTING, lite.toString(), CANN_SETTING, cann.toString()));
    settings.replaceAll(
        (key, own) -> System.getProperty(key.replace("hotverbs", "hotverbs.test"), own));
    return settings;
  }

  /** Returns settings for an rdma_lite that lacks every optional function. */
  public Map<String, String> settingsForOldestLibrary() {
    Path oldest = sources.library("liboldest.so", "-DOLDEST", "lite.c", npuPath.toString());
    return Map.of(LITE_SETTING, oldest.toString(), CANN_SETTING, cann.toString());
  }

  /** Returns settings for another copy of CANN, whose libra is built with an option. */
  public Map<String, String> settingsForCann(String name, String option) {
    Path other =
        sources.library(name + ".so", option, "hccp.c", lite.toString(), npuPath.toString());
    return Map.of(LITE_SETTING, lite.toString(), CANN_SETTING, layOutCann(name, other).toString());
  }

  /** Calls a function of {@code npu.c} or {@code cann.c}. */
  public long call(String function, long... arguments) {
    long[] three = Arrays.copyOf(arguments, 3);
    return npu.function("npu_" + function).call(three[0], three[1], three[2]);
  }

  public void set(Condition condition, int value) {
    call("set", condition.ordinal(), value);
  }

  public int read(Condition condition) {
    return (int) call("get", condition.ordinal());
  }

  /** Returns the traffic class and the service level of HCCP's last connection, a byte each. */
  public int lastQos() {
    return (int) SharedLibrary.load(ra.toString()).function("standin_last_qos").call();
  }

  /** An OSGi test loads this class again, and a second library would call into the first. */
  private Path onceInTheJvm(String name, String... arguments) {
    String key = "hotverbs.standins." + name;
    if (System.getProperty(key) == null) {
      System.setProperty(key, sources.library(name, arguments).toString());
    }
    return Path.of(System.getProperty(key));
  }

  private Path layOutCann(String name, Path libra) {
    Path home = sources.links(name, Map.of());
    sources.links(
        name + "/lib64",
        Map.of("libra.so", libra, "libascendcl.so", npuPath, "libruntime.so", npuPath));
    return home;
  }
}
