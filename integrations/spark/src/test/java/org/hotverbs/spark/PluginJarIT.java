package org.hotverbs.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.ServiceLoader;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.util.ChildFirstURLClassLoader;
import org.junit.jupiter.api.Test;

/** The packaged jar. The class path of this test has its own JNA and Hotverbs, as a job's may. */
class PluginJarIT {
  private static final int JDK_8 = 52;

  private final ClassLoader inner = new HotverbsPlugin().driverPlugin().getClass().getClassLoader();

  @Test
  void anApplicationSeesOnlyTheEntryClassesWhichLoadOnJdk8() throws IOException {
    try (JarFile jar = new JarFile("target/hotverbs-spark.jar")) {
      List<JarEntry> visible =
          jar.stream()
              .filter(entry -> !entry.isDirectory())
              .filter(entry -> !entry.getName().matches("META-INF/(hotverbs/.*|MANIFEST.MF)"))
              .toList();

      assertEquals(
          List.of("HotverbsPlugin.class", "PrivateClassLoader.class", "Unavailable.class"),
          visible.stream()
              .map(it -> it.getName().replace("org/hotverbs/spark/", ""))
              .sorted()
              .toList());
      for (JarEntry entry : visible) {
        try (DataInputStream in = new DataInputStream(jar.getInputStream(entry))) {
          assertEquals(JDK_8, (short) in.readLong(), entry.getName());
        }
      }
    }
  }

  @Test
  void thePluginHasItsOwnJnaAndHotverbsAndSparksSlf4j() throws ClassNotFoundException {
    for (String name : List.of("com.sun.jna.Native", "org.hotverbs.rdma.Rdma")) {
      assertNotSame(Class.forName(name), inner.loadClass(name));
    }
    assertSame(org.slf4j.Logger.class, inner.loadClass("org.slf4j.Logger"));
    assertThrows(
        ClassNotFoundException.class, () -> inner.loadClass("org.hotverbs.spark.Unavailable"));
  }

  /** Log4j looks for its configuration along the parents, and drops all but errors with none. */
  @Test
  void userClassPathFirstChangesNeitherItsLibrariesNorItsLog() throws Exception {
    URL[] jars = {locationOf(HotverbsPlugin.class), locationOf(org.slf4j.Logger.class)};
    ClassLoader sparks = SparkPlugin.class.getClassLoader();
    try (URLClassLoader users = new ChildFirstURLClassLoader(jars, sparks)) {
      SparkPlugin plugin =
          (SparkPlugin)
              users.loadClass(HotverbsPlugin.class.getName()).getConstructor().newInstance();
      ClassLoader loader = plugin.driverPlugin().getClass().getClassLoader();

      assertSame(org.slf4j.Logger.class, loader.loadClass("org.slf4j.Logger"));
      assertSame(sparks, loader.getParent());
    }
  }

  @Test
  void itHasTheDriversForNicsAndForSoftware() throws ClassNotFoundException {
    assertEquals(
        List.of("LibfabricDriver", "RxeDriver", "SoftDriver", "VerbsDriver"),
        ServiceLoader.load(inner.loadClass("org.hotverbs.spi.Driver"), inner).stream()
            .map(provider -> provider.type().getSimpleName())
            .sorted()
            .toList());
  }

  @Test
  void bothCopiesOfHotverbsRunSideBySide() throws Exception {
    Class<?> type = inner.loadClass("org.hotverbs.rdma.Rdma");
    try (org.hotverbs.rdma.Rdma applications = org.hotverbs.rdma.Rdma.open();
        AutoCloseable plugins = (AutoCloseable) type.getMethod("open").invoke(null)) {
      assertEquals(
          applications.devices().size(),
          ((List<?>) type.getMethod("devices").invoke(plugins)).size());
    }
  }

  private static URL locationOf(Class<?> type) {
    return type.getProtectionDomain().getCodeSource().getLocation();
  }
}
