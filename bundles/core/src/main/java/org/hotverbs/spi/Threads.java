package org.hotverbs.spi;

import java.security.PrivilegedAction;

/** Makes threads that do not keep their creator's class loader alive. */
public final class Threads {
  private static final int FIRST_JDK_WITHOUT_ACCESS_CONTEXT = 24;

  private Threads() {}

  /** Returns a daemon thread, not yet started, named {@code hotverbs-<name>}. */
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
}
