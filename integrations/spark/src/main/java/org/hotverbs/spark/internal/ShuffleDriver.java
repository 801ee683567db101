package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.jspecify.annotations.Nullable;

/**
 * The driver's half: it checks the settings, tells executors of each other, and sums their counts.
 * It opens no device. {@link DriverLink} has its messages.
 */
public final class ShuffleDriver implements DriverPlugin {
  /** The key under which executors are told why the driver has stood down. */
  static final String STOOD_DOWN = "stoodDown";

  private record Counts(long carried, long fallenBack) {}

  /** Causes can name a host, and a thousand hosts must not fill the driver's log. */
  private static final int MAX_TOLD_CAUSES = 10;

  private static final int SECRET_BYTES = 32;

  /** Not in the map that {@code init} returns, which becomes configuration that the UI shows. */
  private final String secret = newSecret();

  // Guarded by this.
  private final List<String> addressChanges = new ArrayList<>();
  private final Map<String, Counts> counts = new HashMap<>();
  private final Set<String> toldCauses = new HashSet<>();

  public ShuffleDriver() {}

  @Override
  public Map<String, String> init(SparkContext spark, PluginContext context) {
    check(context.conf());
    try {
      hookIn(spark, context);
      return Map.of();
    } catch (LinkageError e) {
      String cause = ShuffleExecutor.misfit(e);
      ShuffleExecutor.standDown(ShuffleSettings.of(context.conf()), cause);
      return Map.of(STOOD_DOWN, cause);
    }
  }

  private void hookIn(SparkContext spark, PluginContext context) {
    context.metricRegistry().registerGauge("hotverbsBytes", () -> sum(Counts::carried));
    context.metricRegistry().registerGauge("fallbackBytes", () -> sum(Counts::fallenBack));
    spark.addSparkListener(
        new SparkListener() {
          @Override
          public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
            setAddress(event.executorId(), DriverLink.GONE);
          }
        });
  }

  @Override
  public synchronized @Nullable Object receive(Object message) {
    String[] words = (String[]) message;
    String executor = words[1];
    switch (words[0]) {
      case DriverLink.JOIN -> {
        if (!words[2].equals(Wire.VERSION)) {
          throw new IllegalStateException(
              "the executor has another release of hotverbs-spark.jar than the driver; give both the same");
        }
        return new String[] {secret};
      }
      case DriverLink.REGISTER -> {
        setAddress(executor, words[2]);
        return new String[0];
      }
      case DriverLink.LOOK_UP -> {
        return addressChanges
            .subList(2 * Integer.parseInt(words[2]), addressChanges.size())
            .toArray(String[]::new);
      }
      case DriverLink.COUNTS ->
          counts.put(executor, new Counts(Long.parseLong(words[2]), Long.parseLong(words[3])));
      case DriverLink.STOOD_DOWN -> {
        if (isNews(words[2])) {
          LOG.warn(
              "Hotverbs stands down on executor {}, and perhaps others: {}", executor, words[2]);
        }
      }
      default -> throw new IllegalArgumentException("unknown message " + words[0]);
    }
    return null;
  }

  @Override
  public void shutdown() {
    LOG.info(
        "remote shuffle blocks: hotverbsBytes={} fallbackBytes={}",
        sum(Counts::carried),
        sum(Counts::fallenBack));
  }

  /** A bad setting stops the application here, and not each of its executors. */
  synchronized void check(SparkConf conf) {
    ShuffleSettings.of(conf);
    List<String> unknown = ShuffleSettings.unknownKeys(conf);
    if (!unknown.isEmpty()) {
      LOG.warn("Hotverbs ignores {}; its settings are {}", unknown, ShuffleSettings.NAMES);
    }
  }

  synchronized void setAddress(String executor, String address) {
    addressChanges.addAll(List.of(executor, address));
  }

  /** Causes that differ only in numbers, as of an executor's folder or address, are one. */
  private boolean isNews(String cause) {
    return toldCauses.size() < MAX_TOLD_CAUSES && toldCauses.add(cause.replaceAll("\\d", ""));
  }

  private synchronized long sum(ToLongFunction<Counts> count) {
    return counts.values().stream().mapToLong(count).sum();
  }

  private static String newSecret() {
    byte[] bytes = new byte[SECRET_BYTES];
    new SecureRandom().nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
