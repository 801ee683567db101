package org.hotverbs.channel.internal.loop;

import java.lang.System.Logger.Level;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/** The channels' logger. A handler may be slow, so nobody calls this under a domain's lock. */
public final class Log {
  private static final System.Logger LOGGER = System.getLogger("org.hotverbs.channel");

  private Log() {}

  /** Never throws. */
  static void warn(String message, @Nullable Throwable cause) {
    Threads.warn(LOGGER, message, cause);
  }

  /** Loads and links what logging needs, while there is heap for that. */
  static void prepare() {
    Threads.attempt(LOGGER, "", () -> isOn(Level.WARNING));
  }

  static void write(Level level, String message) {
    LOGGER.log(level, message);
  }

  public static boolean isOn(Level level) {
    return LOGGER.isLoggable(level);
  }
}
