package org.hotverbs.attach;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Loads the commands on top of one copy of Hotverbs in a JVM. They get the program's own classes of
 * Hotverbs, and their own libraries, whichever the program has.
 */
final class HotverbsCopy extends URLClassLoader {
  private static final String REGISTRY_PACKAGE = "org.hotverbs.manager.internal";
  private static final String DOMAIN = "org.hotverbs.channel.Domain";
  private static final String SHARED_RDMA = "org.hotverbs.channel.socket.SharedRdma";
  private static final String RDMA = "org.hotverbs.rdma.Rdma";

  private final Method attachable;
  private final ClassLoader manager;
  private final @Nullable ClassLoader channels;

  private HotverbsCopy(URL[] jars, Class<?> registry, @Nullable ClassLoader channels)
      throws NoSuchMethodException {
    super("hotverbs-attach", jars, ClassLoader.getPlatformClassLoader());
    attachable = registry.getMethod("attachable");
    manager = registry.getClassLoader();
    this.channels = channels;
    findResource("none"); // Opens every jar, so that its file can go.
  }

  static List<HotverbsCopy> findAll(Instrumentation instrumentation, URL[] jars)
      throws ReflectiveOperationException {
    openSharedManagers(instrumentation);
    Class<?>[] loaded = instrumentation.getAllLoadedClasses();
    List<HotverbsCopy> copies = new ArrayList<>();
    for (Class<?> type : loaded) {
      if (type.getName().equals(REGISTRY_PACKAGE + ".Visibility")) {
        instrumentation.redefineModule(
            type.getModule(),
            Set.of(),
            Map.of(REGISTRY_PACKAGE, Set.of(HotverbsCopy.class.getModule())),
            Map.of(),
            Set.of(),
            Map.of());
        copies.add(new HotverbsCopy(jars, type, channelsOf(type.getClassLoader(), loaded)));
      }
    }
    return copies;
  }

  /** A program whose connections are all on TCP has not needed a manager yet. */
  private static void openSharedManagers(Instrumentation instrumentation)
      throws ReflectiveOperationException {
    for (Class<?> type : instrumentation.getAllLoadedClasses()) {
      // In OSGi the manager is a service, which is there already.
      if (type.getName().equals(SHARED_RDMA)
          && find(type.getClassLoader(), REGISTRY_PACKAGE + ".Visibility") != null) {
        type.getMethod("get").invoke(null);
      }
    }
  }

  /** In OSGi the channel bundle has another loader than the manager, and shares its core. */
  private static @Nullable ClassLoader channelsOf(ClassLoader manager, Class<?>[] loaded) {
    return Stream.concat(
            Stream.of(loaded).filter(it -> it.getName().equals(DOMAIN)).map(Class::getClassLoader),
            Stream.of(manager))
        .filter(it -> find(it, DOMAIN) != null && find(it, RDMA) == find(manager, RDMA))
        .findFirst()
        .orElse(null);
  }

  private static @Nullable Class<?> find(ClassLoader loader, String name) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException absent) {
      return null;
    }
  }

  /** Returns the managers that run and allow an attach. */
  List<?> managers() throws ReflectiveOperationException {
    return (List<?>) attachable.invoke(null);
  }

  AutoCloseable serve(Object deviceManager, Path socket)
      throws ReflectiveOperationException, IOException {
    try {
      return (AutoCloseable)
          loadClass("org.hotverbs.daemon.ManagerServer")
              .getConstructor(Object.class, Path.class)
              .newInstance(deviceManager, socket);
    } catch (java.lang.reflect.InvocationTargetException e) {
      throw new IOException("it cannot serve commands: " + e.getCause(), e);
    }
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (name.matches("org\\.hotverbs\\.(rdma|spi|manager|discovery)\\..*")) {
      return manager.loadClass(name);
    } else if (channels != null && name.startsWith("org.hotverbs.channel.")) {
      return channels.loadClass(name);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> known = findLoadedClass(name);
      if (known != null) {
        return known;
      }
      // The platform's loader would hand out the program's own modules, such as another Gson.
      return findResource(name.replace('.', '/') + ".class") == null
          ? super.loadClass(name, resolve)
          : findClass(name);
    }
  }
}
