package org.hotverbs.spark;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Loads Hotverbs and JNA from a folder of the plug-in's jar, and all else from Spark. So the
 * plug-in never sees an application's copy of either, and the application never sees the plug-in's.
 * JNA cannot be renamed instead, as its native library knows its classes by name.
 */
final class PrivateClassLoader extends ClassLoader {
  private static final String FOLDER = "META-INF/hotverbs/";
  private static final String[] PRIVATE_PREFIXES = {
    "org/hotverbs/", "com/sun/jna/", "oshi/", "META-INF/services/org.hotverbs."
  };

  static {
    registerAsParallelCapable();
  }

  private final ClassLoader application;
  private final ProtectionDomain domain;
  private final @Nullable String version;
  private final Set<String> versioned = new HashSet<>();

  PrivateClassLoader(Class<?> entry) {
    // Not the application's loader. Under userClassPathFirst that has its own SLF4J or Netty first,
    // and no parent through which Log4j would find Spark's configuration.
    super(SparkPlugin.class.getClassLoader());
    application = entry.getClassLoader();
    domain = entry.getProtectionDomain();
    version = entry.getPackage().getImplementationVersion();
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    if (!isPrivate(name.replace('.', '/'))) {
      return super.loadClass(name, resolve);
    }
    synchronized (getClassLoadingLock(name)) {
      Class<?> known = findLoadedClass(name);
      return known != null ? known : define(name);
    }
  }

  /** Spark's code on the plug-in's threads may ask for a job's class, such as a file system. */
  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    return application.loadClass(name);
  }

  @Override
  public @Nullable URL getResource(String name) {
    return application.getResource(pathOf(name));
  }

  @Override
  public Enumeration<URL> getResources(String name) throws IOException {
    return application.getResources(pathOf(name));
  }

  private Class<?> define(String name) throws ClassNotFoundException {
    try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
      if (in == null) {
        throw new ClassNotFoundException(name);
      }
      byte[] bytes = IOUtils.toByteArray(in);
      if (name.startsWith("org.hotverbs.driver.")) {
        giveVersion(name.substring(0, name.lastIndexOf('.')));
      }
      return defineClass(name, bytes, 0, bytes.length, domain);
    } catch (IOException e) {
      throw new ClassNotFoundException(name, e);
    }
  }

  /** The command {@code drivers} shows the version of a driver's package. */
  private synchronized void giveVersion(String driverPackage) {
    if (versioned.add(driverPackage)) {
      definePackage(driverPackage, null, null, null, null, version, null, null);
    }
  }

  private static String pathOf(String resource) {
    return isPrivate(resource) ? FOLDER + resource : resource;
  }

  private static boolean isPrivate(String path) {
    return Stream.of(PRIVATE_PREFIXES).anyMatch(path::startsWith);
  }
}
