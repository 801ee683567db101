package org.hotverbs.tools.bench;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Decides when the measurement may begin. Its clock starts when it is first asked. */
public final class Warmup {
  private static final Duration LONGEST = Duration.ofSeconds(15);
  private static final long QUIET_NANOS = 1_000_000_000;
  private static final long QUIET_COMPILER_MILLIS = 20;

  private final long longestNanos;
  private final @Nullable CompilationMXBean compiler;
  private boolean started;
  private long start;
  private long quietSince;
  private long compilerMillis;

  private Warmup(Duration longest, @Nullable CompilationMXBean compiler) {
    longestNanos = longest.toNanos();
    this.compiler = compiler;
  }

  public static Warmup of(Duration fixed) {
    return new Warmup(fixed, null);
  }

  /**
   * Lasts until the compiler, which takes a core from the traffic, has been nearly idle for a
   * second.
   */
  public static Warmup untilCompiled() {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    return compiler != null && compiler.isCompilationTimeMonitoringSupported()
        ? new Warmup(LONGEST, compiler)
        : of(Duration.ofNanos(QUIET_NANOS));
  }

  boolean isOver() {
    long now = System.nanoTime();
    if (!started) {
      started = true;
      start = now;
      quietSince = now;
    }
    if (compiler != null
        && compiler.getTotalCompilationTime() - compilerMillis > QUIET_COMPILER_MILLIS) {
      compilerMillis = compiler.getTotalCompilationTime();
      quietSince = now;
    }
    return now - start >= longestNanos || (compiler != null && now - quietSince >= QUIET_NANOS);
  }
}
