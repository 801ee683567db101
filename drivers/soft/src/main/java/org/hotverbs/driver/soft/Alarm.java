package org.hotverbs.driver.soft;

import static org.hotverbs.driver.soft.Words.store;

import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;

/**
 * A timerfd on which the progress thread stands by, so that other threads can move the end of its
 * sleep without waking it. It is set under the engine's lock.
 */
final class Alarm {
  // A struct itimerspec, whose interval stays 0.
  private static final int SECONDS = 16;
  private static final int NANOS = 24;
  private static final int BYTES = 32;
  private static final int CLOCK_MONOTONIC = 1;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  final int descriptor;
  private final long setting;
  private long time = Timers.NEVER;

  Alarm(Holdings holdings) {
    setting = holdings.allocate(BYTES);
    descriptor =
        holdings.holdDescriptor(
            Errno.check(
                "timerfd_create",
                Libc.TIMERFD_CREATE.system(CLOCK_MONOTONIC, Libc.NONBLOCK_AND_CLOEXEC, 0)));
  }

  long time() {
    return time;
  }

  /** Makes the descriptor unreadable until a time, which may be {@link Timers#NEVER}. */
  void set(long when, long now) {
    time = when;
    long nanos = when == Timers.NEVER ? 0 : Math.max(1, when - now);
    store(setting, SECONDS, nanos / NANOS_PER_SECOND);
    store(setting, NANOS, nanos % NANOS_PER_SECOND);
    Libc.TIMERFD_SETTIME.call(descriptor, 0, setting, 0);
  }
}
