package org.hotverbs.manager;

import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.hotverbs.rdma.FabricOptions;

/** The settings that stand for {@link FabricOptions}, and how each is read. */
final class FabricSettings {
  static final Map<String, BiConsumer<FabricOptions.Builder, String>> READERS =
      Map.of(
          Settings.TRAFFIC_CLASS,
          (options, text) -> options.trafficClass(number(text)),
          Settings.SERVICE_LEVEL,
          (options, text) -> options.serviceLevel(number(text)),
          Settings.PARTITION_KEY,
          (options, text) -> options.partitionKey(partitionKey(text)),
          Settings.GID_INDEX,
          (options, text) -> options.gidIndex(number(text)),
          Settings.MTU,
          (options, text) -> options.mtu(number(text)),
          Settings.FALLBACK,
          (options, text) -> options.fallback(flag(text)),
          Settings.UPGRADE,
          (options, text) -> options.upgrade(upgrade(text)),
          Settings.BYPASS,
          (options, text) -> options.bypass(flag(text)),
          Settings.RETURN_MILLIS,
          (options, text) -> options.returnDelay(Duration.ofMillis(number(text))));

  private static final String HEXADECIMAL = "0[xX]\\p{XDigit}{1,7}";

  private FabricSettings() {}

  /** Other tools show P_Keys in hexadecimal, some with no prefix, so 8001 could mean either. */
  private static int partitionKey(String text) {
    if (!text.matches(HEXADECIMAL)) {
      throw new IllegalArgumentException("give a P_Key in hexadecimal and with 0x, as 0x8001");
    }
    return number(text);
  }

  /** A leading zero does not mean octal. */
  private static int number(String text) {
    if (text.matches(HEXADECIMAL)) {
      return Integer.parseInt(text.substring(2), 16);
    } else if (text.matches("\\d{1,9}")) {
      return Integer.parseInt(text);
    }
    throw new IllegalArgumentException(
        "give only a whole number with no sign, in decimal or with 0x");
  }

  private static FabricOptions.Upgrade upgrade(String text) {
    return Stream.of(FabricOptions.Upgrade.values())
        .filter(value -> value.name().equalsIgnoreCase(text))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("give auto, always or never"));
  }

  static boolean flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException("give true or false");
    };
  }
}
