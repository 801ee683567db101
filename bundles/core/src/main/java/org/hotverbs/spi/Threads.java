package org.hotverbs.spi;

import java.lang.ref.Reference;
import java.security.PrivilegedAction;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Makes service threads, and helps them to survive. */
public final class Threads {
  private static final int FIRST_JDK_WITHOUT_ACCESS_CONTEXT = 24;
  private static final long RETRY_NANOS = 50_000_000;
  private static final int FIRST_WARNING_BYTES = 2 << 20;

  private static volatile boolean hasWarned;

  static {
    // Linking to a class takes heap, of which there may be none when the pause is first needed.
    LockSupport.parkNanos(0);
  }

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

  /**
   * Runs a service thread's task, and logs whatever it throws. It never throws itself.
   *
   * @return false if the task threw
   */
  public static boolean attempt(System.Logger logger, String failureMessage, Runnable task) {
    try {
      task.run();
      return true;
    } catch (Throwable e) {
      warn(logger, failureMessage, e);
      return false;
    }
  }

  /** Sleeps for 50 ms, before something that failed for lack of a resource is tried again. */
  public static void pauseBeforeRetry() {
    // A pending interrupt would turn the caller's loop into a spin.
    boolean interrupted = Thread.interrupted();
    LockSupport.parkNanos(RETRY_NANOS);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Logs a warning, and never throws: logging needs heap and descriptors, which may be what has run
   * out.
   */
  @SuppressWarnings("ReachabilityFenceUsage") // It keeps the compiler from dropping an allocation.
  public static void warn(System.Logger logger, String message, @Nullable Throwable thrown) {
    try {
      if (!hasWarned) {
        // The first record initialises logging's classes. One that runs out of heap meanwhile stays
        // broken, for the application too, so this fails first.
        Reference.reachabilityFence(new byte[FIRST_WARNING_BYTES]);
      }
      logger.log(System.Logger.Level.WARNING, message, thrown);
      hasWarned = true;
    } catch (Throwable unloggable) {
      // There is nowhere left to report it, and the caller has to go on.
    }
  }
}
