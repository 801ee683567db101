package org.hotverbs.netty.internal;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.channel.Domain;
import org.hotverbs.rdma.RdmaException;

/**
 * Does a domain's work on its event loop. While traffic flows it polls between the loop's other
 * tasks. Otherwise the loop sleeps, and the domain's own thread has it woken.
 */
final class ProgressTask implements Runnable {
  /** How long the loop's sockets and timers wait at most while it polls. */
  private static final long SLICE_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

  /** An answer that takes longer than this may be from a thread that waits for this core. */
  private static final long YIELD_NANOS = TimeUnit.MICROSECONDS.toNanos(2);

  private final EventLoop loop;
  private final Executor executor;
  private final Domain domain;
  private final SpinWindow spin;
  private final Runnable wake = this::wake;

  /** Whether it is queued or running. It also hands the other fields from thread to thread. */
  private final AtomicBoolean awake = new AtomicBoolean();

  private volatile boolean stopped;
  private boolean finished;
  private boolean hasWritten;
  private long lastTraffic = System.nanoTime();
  private long sliceEnd;
  private boolean inSlice;

  ProgressTask(EventLoop loop, Domain domain, SpinWindow spin) {
    this.loop = loop;
    this.domain = domain;
    this.spin = spin;
    executor = Loops.executor(loop);
    domain.whenReady(wake);
  }

  /** Notes a write, which is likely to be answered. */
  void wrote() {
    if (loop.inEventLoop()) {
      hasWritten = true;
      wake();
    }
  }

  /**
   * Notes that the domain is closing. From then on it is always ready, so it cannot be waited for.
   */
  void stop() {
    stopped = true;
  }

  @Override
  public void run() {
    boolean queuedAgain = false;
    try {
      if (stopped) {
        finish();
      } else if (!loop.isShuttingDown() && loop.inEventLoop()) {
        queuedAgain = poll();
      } else {
        // Channels that have moved to other loops may outlive this one.
        if (loop.inEventLoop()) {
          LoopChannels.closeAll(loop);
        }
        domain.progress();
      }
    } finally {
      if (!queuedAgain) {
        sleep();
      }
    }
  }

  private void finish() {
    try {
      domain.progress(Duration.ZERO);
    } catch (RdmaException allTold) {
      finished = true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns false if the traffic has paused, and true if it has only made way for other work. */
  @SuppressWarnings("ThreadPriorityCheck")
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
      }
      long before = now;
      int events = domain.progress();
      if (events == 0 && now - lastTraffic >= spin.nanos(now)) {
        return false;
      } else if (events == 0 && now - lastTraffic > YIELD_NANOS) {
        Thread.yield();
      }
      now = System.nanoTime();
      if (events > 0) {
        spin.eventCameAfter(before - lastTraffic);
        lastTraffic = now;
      } else {
        spin.polled(now - before, now);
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
        loop.schedule(this, 0, TimeUnit.NANOSECONDS)
            .addListener(
                timer -> {
                  if (timer.isCancelled()) {
                    sleep(); // The loop is shutting down.
                  }
                });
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
    if (!finished) {
      domain.whenReady(wake);
    }
  }

  private void wake() {
    if (!awake.get() && awake.compareAndSet(false, true)) {
      executor.execute(this);
    }
  }
}
