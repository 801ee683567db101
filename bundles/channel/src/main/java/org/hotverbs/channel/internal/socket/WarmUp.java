package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.channel.socket.StreamOptions;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.Subscription;
import org.hotverbs.spi.Threads;

/**
 * Has the JIT compiler work on a move's code before a connection depends on it. Cold, that code has
 * a fortieth of TCP's rate. So once in a process, one thread plays {@link Rehearsal}s until the
 * compiler has little left to do. The connections carry on over TCP meanwhile, so it rests enough
 * to leave them most of the processors.
 */
final class WarmUp {
  /** The thread and the compiler together take one of so many processors. */
  private static final double PROCESSORS_FOR_EACH_TAKEN = 8;

  /** HotSpot optimizes a method after some thousand calls. */
  private static final int MIN_REHEARSALS = 40;

  /** The compiler's time is counted only when a method is done, so it must be quiet for so long. */
  private static final long QUIET_MILLIS = 700;

  private static final long QUIET_COMPILER_MILLIS = 150;

  private static final AtomicBoolean STARTED = new AtomicBoolean();
  private static volatile boolean over;

  private WarmUp() {}

  static boolean isOver(StreamOptions options) {
    return over || options.warmUpMillis() == 0;
  }

  /** Starts it, unless that has happened before. */
  static void start(Rdma rdma, StreamOptions options) {
    if (!isOver(options) && STARTED.compareAndSet(false, true)) {
      Threads.daemon("stream-warm-up", () -> run(rdma, options)).start();
    }
  }

  /** Whatever stops it, a cold move is better than none. Only the next manager gets a new one. */
  @SuppressWarnings("try")
  private static void run(Rdma rdma, StreamOptions options) {
    AtomicBoolean closed = new AtomicBoolean();
    Thread own = Thread.currentThread();
    try (Subscription closing =
        rdma.whenClosed(
            () -> {
              closed.set(true);
              own.interrupt();
            })) {
      CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
      if (compiler != null && compiler.isCompilationTimeMonitoringSupported()) {
        try (Rehearsal rehearsal = new Rehearsal(rdma, options)) {
          rehearse(rehearsal, compiler, options.warmUpMillis());
        }
      }
    } catch (IOException
        | Obstacle
        | InterruptedException
        | RuntimeException
        | OutOfMemoryError
        | LinkageError e) {
      Background.LOG.log(Level.DEBUG, "the code of moved connections stays cold", e);
    } finally {
      over = !closed.get();
      STARTED.set(over);
    }
  }

  private static void rehearse(Rehearsal rehearsal, CompilationMXBean compiler, int maxWork)
      throws IOException, Obstacle, InterruptedException {
    double restForEachMilli =
        Math.max(0, PROCESSORS_FOR_EACH_TAKEN / Runtime.getRuntime().availableProcessors() - 1);
    long compiled = compiler.getTotalCompilationTime();
    long compiledAtQuiet = compiled;
    long quiet = 0;
    long work = 0;
    for (int count = 0;
        work < maxWork && (count < MIN_REHEARSALS || quiet < QUIET_MILLIS);
        count++) {
      long start = System.nanoTime();
      rehearsal.play();
      long played = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) + 1;
      long before = compiled;
      compiled = compiler.getTotalCompilationTime();
      quiet += played;
      if (compiled - compiledAtQuiet > QUIET_COMPILER_MILLIS) {
        compiledAtQuiet = compiled;
        quiet = 0;
      }
      long taken = Math.max(played, compiled - before);
      work += taken;
      Thread.sleep((long) (restForEachMilli * (double) taken));
    }
  }
}
