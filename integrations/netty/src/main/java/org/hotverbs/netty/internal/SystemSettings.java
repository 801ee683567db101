package org.hotverbs.netty.internal;

import java.util.Locale;

/** The transport's system properties. A bad value is refused by name. */
public final class SystemSettings {
  private static final int MAX = 86_400_000;

  private SystemSettings() {}

  /** Returns a flag that is off unless set. */
  public static boolean flag(String key) {
    String text = System.getProperty(key, "").strip();
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false", "" -> false;
      default -> throw new IllegalArgumentException(key + " must be true or false, not: " + text);
    };
  }

  public static int spinMicros() {
    return number("hotverbs.netty.spin.micros", 100, 0);
  }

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
