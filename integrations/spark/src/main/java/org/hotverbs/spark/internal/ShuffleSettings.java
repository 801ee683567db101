package org.hotverbs.spark.internal;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;

/**
 * The settings under {@code spark.hotverbs}, and those of Spark's own that the plug-in follows.
 *
 * @param withoutRdma whether a channel that stays on TCP may carry blocks; its key is {@code udp}
 * @param maxPeers in each direction
 * @param networkTimeout Spark's own
 * @param encrypted whether Spark encrypts its own connections
 */
record ShuffleSettings(
    boolean fallback,
    boolean withoutRdma,
    int port,
    int portRetries,
    int memoryBytes,
    int maxPeers,
    int threads,
    Duration connectTimeout,
    Duration idleTimeout,
    Duration retryWait,
    Duration networkTimeout,
    boolean encrypted) {
  static final String PREFIX = "spark.hotverbs.";
  static final List<String> NAMES =
      List.of(
          "fallback",
          "udp",
          "port",
          "memory",
          "maxPeers",
          "threads",
          "connectTimeout",
          "idleTimeout",
          "retryWait");

  private static final List<String> ENCRYPTION_KEYS =
      List.of(
          "spark.network.crypto.enabled",
          "spark.authenticate.enableSaslEncryption",
          "spark.network.sasl.serverAlwaysEncrypt",
          "spark.ssl.rpc.enabled");

  /** Channels take timeouts of up to a day, and the plug-in adds two of these. */
  private static final long MAX_SECONDS = Duration.ofHours(12).toSeconds();

  private static final int MAX_DEFAULT_THREADS = 8;

  /**
   * Reads the settings.
   *
   * @throws IllegalArgumentException for a bad value, with its key and what the key takes
   */
  static ShuffleSettings of(SparkConf conf) {
    int cores = conf.getInt("spark.executor.cores", Runtime.getRuntime().availableProcessors());
    long networkSeconds = conf.getTimeAsSeconds("spark.network.timeout", "120s");
    return new ShuffleSettings(
        flag(conf, "fallback", true),
        flag(conf, "udp", false),
        number(conf, "port", 0, 0, 65_535),
        conf.getInt("spark.port.maxRetries", 16),
        (int)
            checked(
                conf,
                "memory",
                "a size from 8m to 1g",
                () -> conf.getSizeAsBytes(PREFIX + "memory", "32m"),
                8 << 20,
                1 << 30),
        number(conf, "maxPeers", 1024, 1, 8000),
        number(conf, "threads", Math.max(1, Math.min(cores, MAX_DEFAULT_THREADS)), 1, 256),
        time(conf, "connectTimeout", "10s"),
        time(conf, "idleTimeout", "120s"),
        time(conf, "retryWait", "60s"),
        Duration.ofSeconds(Math.max(1, Math.min(networkSeconds, MAX_SECONDS))),
        ENCRYPTION_KEYS.stream().anyMatch(key -> conf.getBoolean(key, false)));
  }

  /** Returns the keys under the prefix that mean nothing. */
  static List<String> unknownKeys(SparkConf conf) {
    return Stream.of(conf.getAllWithPrefix(PREFIX))
        .map(setting -> setting._1())
        .filter(name -> !NAMES.contains(name))
        .map(name -> PREFIX + name)
        .sorted()
        .toList();
  }

  private static boolean flag(SparkConf conf, String name, boolean otherwise) {
    String text = conf.get(PREFIX + name, "" + otherwise).strip().toLowerCase(Locale.ROOT);
    LongSupplier value = () -> List.of("false", "true").indexOf(text);
    return checked(conf, name, "true or false", value, 0, 1) == 1;
  }

  private static int number(SparkConf conf, String name, int otherwise, int min, int max) {
    LongSupplier value = () -> Integer.parseInt(conf.get(PREFIX + name, "" + otherwise).strip());
    return (int) checked(conf, name, "a number from " + min + " to " + max, value, min, max);
  }

  private static Duration time(SparkConf conf, String name, String otherwise) {
    LongSupplier value = () -> conf.getTimeAsSeconds(PREFIX + name, otherwise);
    return Duration.ofSeconds(checked(conf, name, "a time from 1s to 12h", value, 1, MAX_SECONDS));
  }

  private static long checked(
      SparkConf conf, String name, String wanted, LongSupplier reader, long min, long max) {
    IllegalArgumentException unreadable = null;
    try {
      long value = reader.getAsLong();
      if (value >= min && value <= max) {
        return value;
      }
    } catch (IllegalArgumentException e) {
      unreadable = e;
    }
    throw new IllegalArgumentException(
        PREFIX + name + " must be " + wanted + ", not '" + conf.get(PREFIX + name) + "'",
        unreadable);
  }
}
