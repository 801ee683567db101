package org.hotverbs.netty.internal;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.IdleStrategy;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.Subscription;

/**
 * Does a domain's work on its event loop. While traffic flows it polls between the loop's other
 * tasks. Otherwise the loop sleeps, and the domain's own thread has it woken.
 */
public final class ProgressTask implements Runnable {
  /** How long the loop's sockets and timers wait at most while it polls. */
  private static final long SLICE_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

  private final EventLoop loop;
  private final Domain domain;
  private final IdleStrategy idle;
  private final Runnable closeChannels;
  private final Subscription managerClosing;
  private final Runnable wake = this::wake;

  /** Whether it is queued or running. */
  private final AtomicBoolean awake = new AtomicBoolean();

  private volatile boolean stopped;
  private boolean hasWritten;
  private boolean spinning;

  /** Whether the strategy has been asked about the wait since the last traffic. */
  private boolean asked;

  private long lastTraffic = System.nanoTime();
  private long sliceEnd;
  private boolean inSlice;

  ProgressTask(
      EventLoop loop, Domain domain, Rdma rdma, IdleStrategy idle, Runnable closeChannels) {
    this.loop = loop;
    this.domain = domain;
    this.idle = idle;
    this.closeChannels = closeChannels;
    managerClosing = rdma.whenClosed(() -> stopped = true);
    domain.whenReady(wake);
  }

  /** Notes a write, which is likely to be answered. Called on the loop. */
  public void wrote() {
    hasWritten = true;
    wake();
  }

  /**
   * Notes that the domain is closing. From then on it is always ready, so it cannot be waited for.
   */
  void stop() {
    stopped = true;
    managerClosing.close();
  }

  boolean isStopped() {
    return stopped;
  }

  @Override
  public void run() {
    boolean queuedAgain = false;
    try {
      if (loop.isShuttingDown()) {
        closeChannels.run(); // The loop may be too busy to come to its hooks.
        domain.progress();
      } else if (!stopped) {
        queuedAgain = poll();
      }
    } finally {
      if (!queuedAgain) {
        sleep();
      }
    }
  }

  /** Returns false if the traffic has paused, and true if it has only made way for other work. */
  private boolean poll() {
    long now = System.nanoTime();
    if (!inSlice) {
      inSlice = true;
      sliceEnd = now + SLICE_NANOS;
    }
    while (true) {
      if (hasWritten) {
        hasWritten = false;
        lastTraffic = now;
        asked &= spinning;
      }
      long waited = now - lastTraffic;
      boolean answered = domain.progress() > 0;
      if (spinning && (answered || !idle.mayGoOn(waited))) {
        idle.spun(waited, answered);
        spinning = false;
      } else if (answered && asked) {
        idle.slept(waited);
      } else if (!answered && !asked) {
        asked = true;
        spinning = idle.mayGoOn(waited) && idle.shouldSpin();
      }
      if (!answered && !spinning) {
        return false;
      } else if (!answered) {
        IdleStrategy.pause(waited);
      }
      now = System.nanoTime();
      if (answered) {
        lastTraffic = now;
        asked = false;
      }
      if (now - sliceEnd >= 0 || hasOtherTasks()) {
        return requeue(now - sliceEnd >= 0);
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private boolean requeue(boolean afterSockets) {
    try {
      if (afterSockets) {
        // A loop runs its queue dry before it looks at sockets, but takes timers only after that.
        inSlice = false;
        loop.schedule(this, 0, TimeUnit.NANOSECONDS);
      } else {
        loop.execute(this);
      }
      return true;
    } catch (RejectedExecutionException full) {
      return false;
    }
  }

  private boolean hasOtherTasks() {
    return !(loop instanceof SingleThreadEventExecutor own) || own.pendingTasks() > 0;
  }

  private void sleep() {
    inSlice = false;
    awake.set(false);
    if (!stopped) {
      domain.whenReady(wake);
    }
  }

  private void wake() {
    if (!awake.get() && awake.compareAndSet(false, true)) {
      try {
        loop.execute(this);
      } catch (RejectedExecutionException e) {
        awake.set(false);
      }
    }
  }
}
