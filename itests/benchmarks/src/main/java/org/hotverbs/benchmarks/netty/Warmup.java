package org.hotverbs.benchmarks.netty;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.function.DoubleSupplier;

/** Lasts until the JIT compiler, which takes a core from the traffic, has been idle for a while. */
final class Warmup {
  private static final long LONGEST = Duration.ofMinutes(2).toNanos();

  /** The compiler's time is counted only when a method is done, which can take a second. */
  private static final long QUIET = Duration.ofSeconds(3).toNanos();

  private static final long QUIET_COMPILER_MILLIS = 60;

  private final CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
  private final long start = System.nanoTime();
  private long quietSince = start;
  private long compilerMillis = compiler.getTotalCompilationTime();

  /** Measures slice after slice, and returns the first figure after the warm-up. */
  static double after(DoubleSupplier slice) {
    Warmup warmup = new Warmup();
    double rate;
    do {
      rate = slice.getAsDouble();
    } while (!warmup.isOver(System.nanoTime()));
    return rate;
  }

  boolean isOver(long now) {
    long millis = compiler.getTotalCompilationTime();
    if (millis - compilerMillis > QUIET_COMPILER_MILLIS || preparesToMove()) {
      compilerMillis = millis;
      quietSince = now;
    }
    return now - start >= LONGEST || now - quietSince >= QUIET;
  }

  /** Until then the compiler works only now and then. */
  private static boolean preparesToMove() {
    return Thread.getAllStackTraces().keySet().stream()
        .anyMatch(thread -> thread.getName().endsWith("stream-warm-up"));
  }
}
