package org.hotverbs.channel.internal;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.hotverbs.rdma.RdmaException;

/** Deadlines on the clock of {@link System#nanoTime()}. */
final class Nanos {
  private static final long FOREVER = Long.MAX_VALUE / 4;

  private Nanos() {}

  static long after(Duration timeout) {
    return System.nanoTime()
        + Math.max(0, Math.min(FOREVER, TimeUnit.NANOSECONDS.convert(timeout)));
  }

  static long until(long deadline) {
    return deadline - System.nanoTime();
  }

  /** Returns at least 1, since a socket takes 0 to mean no limit. */
  static int millisUntil(long deadline) {
    return (int)
        Math.max(1, Math.min(Integer.MAX_VALUE, TimeUnit.NANOSECONDS.toMillis(until(deadline))));
  }

  static RdmaException timeout(String what, Duration timeout) {
    return new RdmaException(
        RdmaException.Kind.TIMEOUT,
        what + " within " + TimeUnit.MILLISECONDS.convert(timeout) + " ms");
  }
}
