package org.hotverbs.spark.internal;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.hotverbs.spi.Threads;

/** Makes the plug-in's threads. */
final class Pools {
  private Pools() {}

  static Thread thread(String name, Runnable task) {
    Thread thread = Threads.daemon("spark-" + name, task);
    // Spark's code runs on these threads, and loads classes by name.
    thread.setContextClassLoader(Pools.class.getClassLoader());
    return thread;
  }

  /** Returns a pool whose threads end when idle. After its shutdown it drops new tasks. */
  static ExecutorService of(String name, int threads) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            task -> thread(name, task),
            new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }
}
