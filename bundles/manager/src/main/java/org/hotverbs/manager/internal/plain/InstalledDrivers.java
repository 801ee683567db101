package org.hotverbs.manager.internal.plain;

import java.io.File;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URISyntaxException;
import java.security.CodeSource;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Driver;
import org.jspecify.annotations.Nullable;

/** Finds the drivers on a plain module path or class path. */
final class InstalledDrivers {
  private static final System.Logger LOG = System.getLogger(InstalledDrivers.class.getName());
  private static final Pattern DRIVER_CLASS =
      Pattern.compile("org/hotverbs/driver/\\w+/\\w+Driver\\.class");

  private InstalledDrivers() {}

  /** Makes one of each driver that the manager's class loader or the thread's can see. */
  static List<Driver> load() {
    Map<String, Driver> drivers = new LinkedHashMap<>();
    try {
      for (ClassLoader loader :
          Arrays.asList(
              Thread.currentThread().getContextClassLoader(),
              InstalledDrivers.class.getClassLoader())) {
        if (sharesThisHotverbs(loader)) {
          ServiceLoader.load(Driver.class, loader).stream()
              .forEach(it -> drivers.computeIfAbsent(it.type().getName(), name -> it.get()));
        }
      }
    } catch (ServiceConfigurationError e) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "a driver cannot be loaded; if the jar was minimized, keep all of org.hotverbs: "
              + e.getMessage(),
          e);
    }
    reportLost(drivers.keySet());
    return List.copyOf(drivers.values());
  }

  private static boolean sharesThisHotverbs(@Nullable ClassLoader loader) {
    try {
      return Class.forName(Driver.class.getName(), false, loader) == Driver.class;
    } catch (ClassNotFoundException unrelated) {
      return false;
    }
  }

  /** Every driver's service file has the same name, so by default a fat jar keeps only one. */
  private static void reportLost(Set<String> found) {
    List<String> lost =
        driversInTheManagersJar().stream().filter(name -> !found.contains(name)).toList();
    if (lost.isEmpty()) {
      return;
    }
    String problem =
        "the jar holds the drivers "
            + lost
            + ", but has lost them from META-INF/services: when building a fat jar, merge the service files, as Maven Shade's ServicesResourceTransformer and Gradle Shadow's mergeServiceFiles() do";
    if (found.isEmpty()) {
      throw new RdmaException(RdmaException.Kind.UNAVAILABLE, problem);
    }
    LOG.log(Level.WARNING, problem);
  }

  private static List<String> driversInTheManagersJar() {
    CodeSource source = InstalledDrivers.class.getProtectionDomain().getCodeSource();
    if (source == null || source.getLocation() == null) {
      return List.of();
    }
    try (ZipFile jar = new ZipFile(new File(source.getLocation().toURI()))) {
      return jar.stream()
          .map(ZipEntry::getName)
          .filter(DRIVER_CLASS.asMatchPredicate())
          .map(name -> name.substring(0, name.lastIndexOf('.')).replace('/', '.'))
          .sorted()
          .toList();
    } catch (IOException | URISyntaxException | IllegalArgumentException notAPlainJar) {
      return List.of(); // A folder, a runtime image or a nested jar, none of which was merged.
    }
  }
}
