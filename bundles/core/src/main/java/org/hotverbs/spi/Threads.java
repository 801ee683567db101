package org.hotverbs.spi;

import java.security.PrivilegedAction;
import org.jspecify.annotations.Nullable;

/** Makes service threads, and helps them to survive. */
public final class Threads {
  private static final int FIRST_JDK_WITHOUT_ACCESS_CONTEXT = 24;

  private Threads() {}

  /**
   * Returns a daemon thread, not yet started, named {@code hotverbs-<name>}. It does not keep its
   * creator's class loader alive.
   */
  @SuppressWarnings("removal")
  public static Thread daemon(String name, Runnable task) {
    PrivilegedAction<Thread> create = () -> new Thread(null, task, "hotverbs-" + name, 0, false);
    // Older JDKs copy the loader of every class on the creating stack into the new thread.
    Thread thread =
        Runtime.version().feature() < FIRST_JDK_WITHOUT_ACCESS_CONTEXT
            ? java.security.AccessController.doPrivileged(create)
            : create.run();
    thread.setDaemon(true);
    thread.setContextClassLoader(null);
    return thread;
  }

  /** Logs, and never throws: logging needs heap and descriptors, which may be what has run out. */
  public static void log(
      System.Logger logger, System.Logger.Level level, String message, @Nullable Throwable thrown) {
    try {
      logger.log(level, message, thrown);
    } catch (Throwable unloggable) {
      // There is nowhere left to report it, and the caller has to go on.
    }
  }
}
