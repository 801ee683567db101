package org.hotverbs.metrics.internal;

import com.sun.net.httpserver.HttpServer;
import java.util.HashSet;
import java.util.Set;
import org.hotverbs.spi.Threads;

/**
 * Keeps the thread of the JDK's HTTP server going. Its loop ends at the first {@link Error}, as
 * when the heap is full for a second, and the port then stays open with nobody answering.
 */
final class Dispatcher implements Thread.UncaughtExceptionHandler {
  private static final System.Logger LOG = System.getLogger(Dispatcher.class.getName());
  private static final String RESTARTING = "the metrics server failed, and starts again";
  private static final String THREAD_NAME = "HTTP-Dispatcher";

  private Dispatcher() {}

  /** Starts a server. It offers no way to its thread, so this looks which one is new. */
  static void start(HttpServer server) {
    Set<Thread> before = dispatchers();
    server.start();
    Set<Thread> added = dispatchers();
    added.removeAll(before);
    if (added.size() == 1) {
      added.iterator().next().setUncaughtExceptionHandler(new Dispatcher());
    } else {
      Threads.warn(LOG, "cannot find the metrics server's thread; a full heap may stop it", null);
    }
  }

  @Override
  @SuppressWarnings("DoNotCall") // This is that thread, and run() is the server's loop.
  public void uncaughtException(Thread thread, Throwable first) {
    Threads.warn(LOG, RESTARTING, first);
    while (true) {
      try {
        Threads.pauseBeforeRetry();
        thread.run();
        return;
      } catch (Throwable again) {
        // The first failure has been logged.
      }
    }
  }

  private static Set<Thread> dispatchers() {
    Thread[] threads = new Thread[2 * Thread.activeCount()];
    int count = Thread.enumerate(threads);
    Set<Thread> found = new HashSet<>();
    for (int i = 0; i < count; i++) {
      if (threads[i].getName().equals(THREAD_NAME)) {
        found.add(threads[i]);
      }
    }
    return found;
  }
}
