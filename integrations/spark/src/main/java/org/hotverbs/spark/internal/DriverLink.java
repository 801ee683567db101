package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.spark.api.plugin.PluginContext;

/**
 * An executor's calls to {@link ShuffleDriver}. Thread-safe. Messages are arrays of strings, since
 * Spark's deserializer cannot see the plug-in's classes: a verb, the executor, and then arguments.
 */
final class DriverLink {
  /** With the wire's version. The answer is the application's secret. */
  static final String JOIN = "join";

  /** With a {@link ServerAddress}. */
  static final String REGISTER = "register";

  /** With the number of changes known. The answer has an executor and an address for each later. */
  static final String LOOK_UP = "look-up";

  /** With the bytes carried and the bytes fallen back, since the executor started. */
  static final String COUNTS = "counts";

  /** With the cause. */
  static final String STOOD_DOWN = "stood-down";

  /** In place of the address of an executor that has ended. */
  static final String GONE = "";

  private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final PluginContext context;

  // Guarded by the map.
  private final Map<String, String> addresses = new HashMap<>();
  private int knownChanges;
  private long lookedAt;

  // Guarded by this.
  private long reportedBytes;

  DriverLink(PluginContext context) {
    this.context = context;
  }

  String join() {
    return ask(JOIN, Wire.VERSION)[0];
  }

  void register(ServerAddress address) {
    ask(REGISTER, address.format());
  }

  /** One answer tells of all executors, so a thousand peers do not cost a thousand calls. */
  Optional<ServerAddress> find(String executor) {
    synchronized (addresses) {
      if (!addresses.containsKey(executor) || System.nanoTime() - lookedAt > FRESH_NANOS) {
        String[] changes = ask(LOOK_UP, Integer.toString(knownChanges));
        for (int i = 0; i < changes.length; i += 2, knownChanges++) {
          addresses.put(changes[i], changes[i + 1]);
        }
        lookedAt = System.nanoTime();
      }
      return Optional.ofNullable(addresses.get(executor))
          .filter(address -> !address.equals(GONE))
          .map(ServerAddress::parse);
    }
  }

  /** Sends the counts if they have changed. */
  synchronized void report(ShuffleMetrics metrics) {
    long carried = metrics.hotverbsBytes.getCount();
    long fallenBack = metrics.fallbackBytes.getCount();
    if (carried + fallenBack != reportedBytes) {
      reportedBytes = carried + fallenBack;
      send(COUNTS, context.executorID(), Long.toString(carried), Long.toString(fallenBack));
    }
  }

  void stoodDown(String cause) {
    send(STOOD_DOWN, context.executorID(), cause);
  }

  private String[] ask(String verb, String argument) {
    try {
      return (String[]) context.ask(new String[] {verb, context.executorID(), argument});
    } catch (Exception e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw new Obstacle("the driver's plug-in gave no answer: " + cause);
    }
  }

  private void send(String... message) {
    try {
      context.send(message);
    } catch (IOException | RuntimeException e) {
      LOG.debug("cannot reach the driver", e);
    }
  }
}
