package org.hotverbs.channel.internal.loop;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Logging that never throws. A handler may be slow, so nobody calls this under a domain's lock. */
public final class Log {
  private static final System.Logger LOGGER = System.getLogger("org.hotverbs.channel");

  private Log() {}

  public static void write(Level level, String message, @Nullable Throwable cause) {
    try {
      LOGGER.log(level, message, cause);
    } catch (Throwable unlogged) {
      // A handler needs memory and descriptors too, and the caller must outlive their lack.
    }
  }

  public static boolean isOn(Level level) {
    return LOGGER.isLoggable(level);
  }
}
