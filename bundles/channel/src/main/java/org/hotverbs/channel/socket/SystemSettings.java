package org.hotverbs.channel.socket;

import java.util.Locale;
import java.util.Objects;
import org.hotverbs.rdma.FabricOptions;
import org.jspecify.annotations.Nullable;

/** Reads the system properties of those who make streams. A bad value is refused by name. */
public final class SystemSettings {
  private static final int MAX = 86_400_000;

  private SystemSettings() {}

  /** Returns a flag, or null if it is not set. */
  public static @Nullable Boolean flag(String key) {
    String text = System.getProperty(key, "").strip();
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "" -> null;
      case "true" -> true;
      case "false" -> false;
      default -> throw new IllegalArgumentException(key + " must be true or false, not: " + text);
    };
  }

  /** Returns those of the operator's settings that a connection needs before a manager is open. */
  public static FabricOptions fabric() {

    String text = System.getProperty("hotverbs.upgrade", "").strip();
    FabricOptions.Upgrade upgrade =
        switch (text.toLowerCase(Locale.ROOT)) {
          case "", "auto" -> FabricOptions.Upgrade.AUTO;
          case "always" -> FabricOptions.Upgrade.ALWAYS;
          case "never" -> FabricOptions.Upgrade.NEVER;
          default ->
              throw new IllegalArgumentException(
                  "hotverbs.upgrade must be auto, always or never, not: " + text);
        };
    return FabricOptions.builder()
        .upgrade(upgrade)
        .bypass(Objects.requireNonNullElse(flag("hotverbs.upgrade.bypass"), false))
        .fallback(Objects.requireNonNullElse(flag("hotverbs.fabric.fallback"), true))
        .build();
  }

  /** Returns a whole number, which is at most 86,400,000. */
  public static int number(String key, int fallback, int min) {
    String text = System.getProperty(key, "").strip();
    int value =
        text.isEmpty() ? fallback : text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : -1;
    if (value < min || value > MAX) {
      throw new IllegalArgumentException(
          key + " must be a whole number from " + min + " to " + MAX + ", not: " + text);
    }
    return value;
  }
}
