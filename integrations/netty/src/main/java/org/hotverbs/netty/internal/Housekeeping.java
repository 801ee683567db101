package org.hotverbs.netty.internal;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.hotverbs.spi.Threads;

/**
 * The one thread that opens and closes managers, domains and listeners, which an event loop must
 * not wait for. It is no daemon, and ends when it has no task or timer, so a timer keeps the JVM
 * up.
 */
public final class Housekeeping {
  static final System.Logger LOG = System.getLogger("org.hotverbs.netty");

  private static final ScheduledThreadPoolExecutor THREAD = newExecutor();

  private Housekeeping() {}

  public static void execute(Runnable task) {
    THREAD.execute(logged(task));
  }

  static Future<?> schedule(Runnable task, Duration delay) {
    return THREAD.schedule(logged(task), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  private static Runnable logged(Runnable task) {
    return () -> Threads.attempt(LOG, "a task of the Netty transport failed", task);
  }

  private static ScheduledThreadPoolExecutor newExecutor() {
    ScheduledThreadPoolExecutor executor =
        new ScheduledThreadPoolExecutor(1, Housekeeping::newThread);
    executor.setRemoveOnCancelPolicy(true);
    executor.setKeepAliveTime(200, TimeUnit.MILLISECONDS);
    executor.allowCoreThreadTimeOut(true);
    return executor;
  }

  private static Thread newThread(Runnable work) {
    Thread thread = Threads.daemon("netty-housekeeping", work);
    thread.setDaemon(false);
    thread.setContextClassLoader(Housekeeping.class.getClassLoader());
    return thread;
  }
}
