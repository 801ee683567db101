package org.hotverbs.channel.internal.socket;

import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.hotverbs.spi.Threads;

/** The threads of all streams. Each starts when it has work, and ends a second after that. */
final class Background {
  static final System.Logger LOG = System.getLogger("org.hotverbs.channel");

  /**
   * A move waits for its peer, which may be in this process, so each role has threads of its own.
   */
  static final Executor CLIENT_MOVES = pool("stream-dial", 4);

  static final Executor SERVER_MOVES = pool("stream-accept", 4);

  private static final ScheduledThreadPoolExecutor TIMER = pool("stream-timer", 1);

  private Background() {}

  /** Runs a task that does not wait. */
  static Future<?> schedule(Runnable task, long millis) {
    return TIMER.schedule(
        () -> Threads.attempt(LOG, "a stream's timer failed", task), millis, TimeUnit.MILLISECONDS);
  }

  static void execute(Runnable task) {
    var unused = schedule(task, 0);
  }

  private static ScheduledThreadPoolExecutor pool(String name, int threads) {
    ScheduledThreadPoolExecutor pool =
        new ScheduledThreadPoolExecutor(threads, task -> Threads.daemon(name, task));
    pool.setRemoveOnCancelPolicy(true);
    pool.setKeepAliveTime(1, TimeUnit.SECONDS);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
