package org.hotverbs.channel.internal.socket;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * Hands the kernel what only this process holds, when the JVM exits. The kernel delivers it after
 * that, however late the reader is.
 */
final class ExitHook {
  /** Each takes a descriptor and a queue pair more, which the program may need for itself. */
  static final int MAX_STREAMS = 1024;

  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final Set<MovableStream> STREAMS = new HashSet<>();

  private static @Nullable Thread hook;
  private static boolean exiting;

  private ExitHook() {}

  /** Returns false if a stream must not move: the JVM is exiting, or too many have. */
  static synchronized boolean watch(MovableStream stream) {
    if (exiting || (STREAMS.size() >= MAX_STREAMS && !STREAMS.contains(stream))) {
      return false;
    }
    try {
      if (hook == null) {
        Thread thread = Threads.daemon("stream-exit", ExitHook::run);
        Runtime.getRuntime().addShutdownHook(thread);
        hook = thread;
      }
    } catch (IllegalStateException e) {
      exiting = true;
      return false;
    }
    STREAMS.add(stream);
    return true;
  }

  /** The hook goes with the last stream, or it would keep this class's loader. */
  static synchronized void forget(MovableStream stream) {
    if (STREAMS.remove(stream) && STREAMS.isEmpty() && hook != null) {
      try {
        Runtime.getRuntime().removeShutdownHook(hook);
        hook = null;
      } catch (IllegalStateException e) {
        exiting = true;
      }
      ExitHook.class.notifyAll();
    }
  }

  private static void run() {
    List<MovableStream> streams;
    synchronized (ExitHook.class) {
      exiting = true;
      streams = List.copyOf(STREAMS);
    }
    streams.forEach(MovableStream::stayOnTcp);
    long deadline = System.nanoTime() + PATIENCE_NANOS;
    synchronized (ExitHook.class) {
      try {
        while (!STREAMS.isEmpty() && Deadlines.until(deadline) > 0) {
          TimeUnit.NANOSECONDS.timedWait(ExitHook.class, Deadlines.until(deadline));
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
