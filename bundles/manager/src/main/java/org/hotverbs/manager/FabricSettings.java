package org.hotverbs.manager;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import org.hotverbs.rdma.FabricOptions;

/** The settings that stand for {@link FabricOptions}, and how each is read. */
final class FabricSettings {
  static final Map<String, BiConsumer<FabricOptions.Builder, String>> READERS =
      Map.of(
          Settings.TRAFFIC_CLASS, (options, text) -> options.trafficClass(number(text)),
          Settings.SERVICE_LEVEL, (options, text) -> options.serviceLevel(number(text)),
          Settings.PARTITION_KEY, (options, text) -> options.partitionKey(number(text)),
          Settings.GID_INDEX, (options, text) -> options.gidIndex(number(text)),
          Settings.MTU, (options, text) -> options.mtu(number(text)),
          Settings.FALLBACK, (options, text) -> options.fallback(flag(text)),
          Settings.RETURN_MILLIS,
              (options, text) -> options.returnDelay(Duration.ofMillis(number(text))));

  private FabricSettings() {}

  /** P_Keys are written in hexadecimal everywhere. A leading zero does not mean octal. */
  private static int number(String text) {
    if (text.matches("0[xX]\\p{XDigit}{1,7}")) {
      return Integer.parseInt(text.substring(2), 16);
    } else if (text.matches("\\d{1,9}")) {
      return Integer.parseInt(text);
    }
    throw new IllegalArgumentException("give a whole number, as 106 or 0x6a");
  }

  private static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException("give true or false");
    };
  }
}
