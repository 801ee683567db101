package org.hotverbs.standin.urma;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.standin.CSources;
import org.hotverbs.standin.SysfsTree;

/**
 * One build of the library. Its devices are udma0 to udma3, each with EIDs at the indexes 2 and 5.
 */
public final class UrmaStandIn {
  /** The device that {@link #plugInto(Path, Path)} makes. */
  public static final String DEVICE = "udma0";

  /** The longest send, and the longest read or write in one work request. */
  public static final int MAX_BYTES = 1 << 20;

  /** A system property that names a build of liburma to test in place of the stand-in. */
  private static final String OTHER_LIBRARY = "hotverbs.test.urma";

  private static final Map<List<String>, UrmaStandIn> BUILT = new HashMap<>();

  /** The library's objects, with their numbers in {@code fabric.h}. */
  public enum Kind {
    CONTEXT,
    JFCE,
    JFC,
    JFS,
    JFR,
    JETTY,
    TARGET,
    TOKEN_ID,
    SEGMENT,
    IMPORT
  }

  /** What the library has seen, as {@code fabric.h} numbers it. */
  public enum Counter {
    INITS,
    UNINITS,
    WORK_REQUESTS,
    SEND_RECORDS,
    UNDRAINED_DELETES,
    LAST_PATH_TYPE,
    LAST_PRIORITY,
    NON_PINNED
  }

  private final CSources sources =
      new CSources(UrmaStandIn.class, "urma.h", "fabric.h", "control.c", "data.c");
  private final String path;
  private final SharedLibrary library;

  private UrmaStandIn(List<String> options) {
    path =
        options.isEmpty() && System.getProperty(OTHER_LIBRARY) != null
            ? System.getProperty(OTHER_LIBRARY)
            : sources
                .library(
                    "liburma.so.0",
                    Stream.concat(Stream.of("control.c", "data.c"), options.stream())
                        .toArray(String[]::new))
                .toString();
    library = SharedLibrary.load(path);
  }

  /** Returns the library with the layouts of UMDK 26.06, built once for a JVM. */
  public static UrmaStandIn get() {
    return builtWith();
  }

  /**
   * Returns a variant, such as {@code -DGENERATION=2512}; see {@code urma.h} and {@code control.c}.
   */
  public static synchronized UrmaStandIn builtWith(String... options) {
    return BUILT.computeIfAbsent(List.of(options), UrmaStandIn::new);
  }

  public static void plugInto(Path sysfs, Path dev) throws IOException {
    plugInto(sysfs, dev, 0);
  }

  public static void plugInto(Path sysfs, Path dev, int number) throws IOException {
    String name = "udma" + number;
    String folder = "class/ubcore/" + name + "/";
    new SysfsTree(dev).file("uburma/" + name, "");
    SysfsTree tree =
        new SysfsTree(sysfs)
            .file("class/uburma/" + name + "/dev", "240:" + number)
            .file("class/ubcore/ubcore/dev", "241:0")
            .file(folder + "driver_name", "udma")
            .file(folder + "guid", eid(number, 1))
            .file(folder + "eids/eid0", "0000:".repeat(7) + "0000");
    tree.file(folder + "eids/eid2", eid(number, 2))
        .file(folder + "eids/eid5", eid(number, 5))
        .file(folder + "port0/active_mtu", "5")
        .file(folder + "port0/active_speed", "12")
        .file(folder + "port0/state", "4");
  }

  private static String eid(int device, int index) {
    return String.format("fd00:0000:0000:0000:0000:0000:%04x:%04x", device, index);
  }

  public CSources sources() {
    return sources;
  }

  /** Returns the driver's settings. */
  public Map<String, String> settings() {
    return Map.of("hotverbs.urma.library", path);
  }

  /** Calls a function of the library. */
  public long call(String function, long... arguments) {
    long[] three = Arrays.copyOf(arguments, 3);
    return library.function(function).call(three[0], three[1], three[2]);
  }

  public long read(Counter counter) {
    return call("standin_counter", counter.ordinal());
  }

  public long count(Kind kind) {
    return call("standin_objects", kind.ordinal());
  }

  public long openObjects() {
    return call("standin_objects", -1);
  }

  /** Raises an asynchronous event for the newest object of a kind. */
  public void raise(int eventType, Kind kind) {
    call("standin_raise", eventType, kind.ordinal());
  }
}
