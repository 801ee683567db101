package org.hotverbs.driver.libfabric;

import org.hotverbs.driver.libfabric.rc.Transport;
import org.hotverbs.driver.libfabric.rc.Wakeups;
import org.hotverbs.ffi.PollWaiter;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * The thread that drives the provider while no application thread polls, as most providers do
 * nothing by themselves. Except for {@link #close}, its methods need the session's lock.
 */
final class Progress {
  private static final System.Logger LOG = System.getLogger(Progress.class.getName());
  private static final long TICK_NANOS = 50_000_000;
  private static final long IDLE_NANOS = 1_000_000_000;
  private static final long MIN_NAP_NANOS = 10_000;
  private static final long MAX_NAP_NANOS = 1_000_000;

  /** Some providers' descriptors are always readable. */
  private static final int MAX_FALSE_ALARMS = 3;

  private enum Rest {
    NONE,
    /** It leaves the provider to a poller, and looks again soon. */
    STANDING_BY,
    /** It may sleep for long, and runs no timer. */
    ASLEEP,
    ASLEEP_UNTIL_TICK
  }

  private final Object lock;
  private final Wakeups wakeups;
  private final PollWaiter waiter = new PollWaiter();
  private final Thread thread;
  private @Nullable Transport transport;
  private Rest rest = Rest.NONE;
  private boolean polled;
  private boolean closed;

  // The thread's own.
  private long lastTick = System.nanoTime();
  private long lastWork = lastTick;
  private int falseAlarms;
  private int descriptor;

  Progress(String device, Object lock, Wakeups wakeups) {
    this.lock = lock;
    this.wakeups = wakeups;
    thread = Threads.daemon("libfabric-" + device, this::run);
    try {
      thread.start();
    } catch (OutOfMemoryError e) {
      waiter.close();
      throw e;
    }
  }

  /** With null, the thread touches nothing. */
  void serve(@Nullable Transport next) {
    transport = next;
    wake();
  }

  /** Notes a call of the application's, and whether it will poll again. */
  void called(boolean polls) {
    polled |= polls;
    if ((rest == Rest.ASLEEP || rest == Rest.ASLEEP_UNTIL_TICK)
        && transport != null
        && (polls || transport.hasBacklog() || (rest == Rest.ASLEEP && transport.needsTicks()))) {
      wake();
    }
  }

  void pollerLeft() {
    polled = false;
    if (rest == Rest.STANDING_BY) {
      wake();
    }
  }

  void wake() {
    rest = Rest.NONE;
    waiter.wakeup();
  }

  void close() {
    synchronized (lock) {
      closed = true;
      serve(null);
    }
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    while (true) {
      try {
        long nanos;
        synchronized (lock) {
          if (closed) {
            waiter.close();
            return;
          }
          descriptor = -1;
          rest = Rest.NONE;
          nanos = transport == null ? IDLE_NANOS : work(transport);
        }
        wakeups.runDue();
        if (nanos > 0) {
          waiter.await(descriptor, nanos);
        }
      } catch (Throwable e) {
        Threads.warn(LOG, "libfabric's progress thread failed, and goes on", e);
        Threads.pauseBeforeRetry();
      }
    }
  }

  /** Returns how long to sleep. */
  private long work(Transport served) {
    long now = System.nanoTime();
    if (now - lastTick >= TICK_NANOS) {
      served.tick(TICK_NANOS); // A pause of this process is not the peer's silence.
      lastTick = now;
    }
    if (polled) {
      polled = false;
      lastWork = now;
      rest = Rest.STANDING_BY;
      return MAX_NAP_NANOS;
    } else if (served.step()) {
      lastWork = now;
      falseAlarms = 0;
      return 0;
    }
    served.acknowledge();
    int readable = served.hasBacklog() ? -1 : served.endpoint.prepareToSleep();
    if (readable >= 0 && served.endpoint.isReadable()) {
      if (falseAlarms < MAX_FALSE_ALARMS) {
        falseAlarms++;
        return 0;
      }
    } else if (readable >= 0 || !served.hasPairs()) {
      falseAlarms = 0;
      descriptor = readable;
      rest = served.needsTicks() ? Rest.ASLEEP_UNTIL_TICK : Rest.ASLEEP;
      return served.needsTicks() ? TICK_NANOS : IDLE_NANOS;
    }
    return served.hasPairs()
        ? Math.max(MIN_NAP_NANOS, Math.min(MAX_NAP_NANOS, (now - lastWork) / 4))
        : IDLE_NANOS;
  }
}
