package org.hotverbs.channel.internal.loop;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.hotverbs.rdma.RdmaException;

/** Deadlines on the clock of {@link System#nanoTime()}. */
public final class Deadlines {
  /** A wait that never ends in practice, and can still be added to the clock. */
  public static final long FOREVER_NANOS = Long.MAX_VALUE / 4;

  private Deadlines() {}

  public static long nanos(Duration timeout) {
    return Math.max(0, Math.min(FOREVER_NANOS, TimeUnit.NANOSECONDS.convert(timeout)));
  }

  public static long after(Duration timeout) {
    return System.nanoTime() + nanos(timeout);
  }

  public static long never() {
    return System.nanoTime() + FOREVER_NANOS;
  }

  public static long until(long deadline) {
    return deadline - System.nanoTime();
  }

  public static RdmaException timeout(String what, Duration timeout) {
    return new RdmaException(
        RdmaException.Kind.TIMEOUT,
        what + " within " + TimeUnit.MILLISECONDS.convert(timeout) + " ms");
  }
}
