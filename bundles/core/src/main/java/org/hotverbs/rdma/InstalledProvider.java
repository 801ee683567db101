package org.hotverbs.rdma;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.hotverbs.spi.RdmaProvider;
import org.jspecify.annotations.Nullable;

/** Finds the device manager for {@link Rdma#open()}. */
final class InstalledProvider {
  private static final String MANAGER = "org.hotverbs.manager.internal.plain.PlainProvider";

  private InstalledProvider() {}

  static RdmaProvider find() {
    // A pool's thread may have any context class loader, or one with another copy of Hotverbs.
    List<@Nullable ClassLoader> loaders =
        Arrays.asList(Rdma.class.getClassLoader(), Thread.currentThread().getContextClassLoader());
    boolean hasManager = false;
    for (ClassLoader loader : loaders) {
      if (load(RdmaProvider.class.getName(), loader) == RdmaProvider.class) {
        Optional<RdmaProvider> found = first(loader);
        if (found.isPresent()) {
          return found.get();
        }
        hasManager |= load(MANAGER, loader) != null;
      }
    }
    throw new RdmaException(
        RdmaException.Kind.UNAVAILABLE,
        hasManager
            ? "the device manager is there, but its jar has lost META-INF/services: when building a fat jar, merge the service files, as Maven Shade's ServicesResourceTransformer and Gradle Shadow's mergeServiceFiles() do"
            : "no device manager found: add hotverbs-manager and a driver to the module path or class path; in OSGi, look up the Rdma service instead");
  }

  private static Optional<RdmaProvider> first(@Nullable ClassLoader loader) {
    try {
      return ServiceLoader.load(RdmaProvider.class, loader).findFirst();
    } catch (ServiceConfigurationError e) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "the device manager cannot be loaded; if the jar was minimized, keep all of org.hotverbs: "
              + e.getMessage(),
          e);
    }
  }

  private static @Nullable Class<?> load(String name, @Nullable ClassLoader loader) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException | NoClassDefFoundError absent) {
      return null;
    }
  }
}
