package org.hotverbs.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/**
 * Fetches remote shuffle blocks over Hotverbs. Name it in {@code spark.plugins}; its settings are
 * under {@code spark.hotverbs}.
 */
public final class HotverbsPlugin implements SparkPlugin {
  /** One for the JVM, so that each new Spark context does not load another copy of Hotverbs. */
  private static final ClassLoader PRIVATE = new PrivateClassLoader(HotverbsPlugin.class);

  public HotverbsPlugin() {}

  @Override
  public DriverPlugin driverPlugin() {
    return (DriverPlugin) create("ShuffleDriver");
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return (ExecutorPlugin) create("ShuffleExecutor");
  }

  private static Object create(String name) {
    try {
      return PRIVATE
          .loadClass("org.hotverbs.spark.internal." + name)
          .getConstructor()
          .newInstance();
    } catch (UnsupportedClassVersionError e) {
      return new Unavailable(
          "it needs JDK 17 or later, and this is " + System.getProperty("java.version"));
    } catch (ReflectiveOperationException | LinkageError e) {
      return new Unavailable("it cannot be loaded (" + e + "); use the whole hotverbs-spark.jar");
    }
  }
}
