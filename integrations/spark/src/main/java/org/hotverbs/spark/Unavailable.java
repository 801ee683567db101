package org.hotverbs.spark;

import java.util.Collections;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.slf4j.LoggerFactory;

/** Stands in for a plug-in that cannot be loaded, and only says why. */
final class Unavailable implements DriverPlugin, ExecutorPlugin {
  private final String cause;

  Unavailable(String cause) {
    this.cause = cause;
  }

  @Override
  public Map<String, String> init(SparkContext spark, PluginContext context) {
    init(context, Collections.emptyMap());
    return Collections.emptyMap();
  }

  @Override
  public void init(PluginContext context, Map<String, String> fromDriver) {
    if (context.conf().get("spark.hotverbs.fallback", "").trim().equalsIgnoreCase("false")) {
      throw new IllegalStateException(
          "spark.hotverbs.fallback is false, and Hotverbs cannot carry the shuffle: " + cause);
    }
    LoggerFactory.getLogger(HotverbsPlugin.class)
        .warn("Hotverbs stands down, and the shuffle stays on TCP: {}", cause);
  }

  @Override
  public void shutdown() {}
}
