package org.hotverbs.agent.internal.socket;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.hotverbs.channel.IdleStrategy;
import org.jspecify.annotations.Nullable;

/** The one thread that may wait to read from a socket, or the one that may wait to write. */
final class Waiter {
  /** A signal is lost on a thread that has yet to enter the kernel, so it is repeated. */
  private static final Executor SOON =
      CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, Runnable::run);

  private final Watched socket;
  private final int event;
  private final IdleStrategy idle = new IdleStrategy(Sockets.settings().spinNanos());
  private final Tempo tempo = new Tempo(System.nanoTime());
  private volatile @Nullable Thread sleeper;

  // Guarded by the monitor.
  private boolean woken;
  private long inKernel;

  Waiter(Watched socket, int event) {
    this.socket = socket;
    this.event = event;
  }

  void await(long nanos, @Nullable BooleanSupplier isOpen) throws IOException {
    Lane lane = socket.carrier();
    long start = System.nanoTime();
    if (lane == null && !tempo.pollsOnTcp(start)) {
      sleep(nanos, isOpen);
    } else if (!idle.shouldSpin() || !spin(lane, start)) {
      sleep(nanos, isOpen);
      idle.slept(System.nanoTime() - start);
    }
  }

  boolean isCrowded() {
    return tempo.isCrowded(System.nanoTime());
  }

  void wake() {
    if (sleeper != null) {
      synchronized (this) {
        if (!woken) {
          woken = true;
          LockSupport.unpark(sleeper);
          signal();
        }
      }
    }
  }

  private synchronized void signal() {
    if (woken && inKernel != 0) {
      Jdk.signal(inKernel);
      SOON.execute(this::signal);
    }
  }

  private boolean isReady() {
    return (socket.readyEvents() & event) != 0 || socket.isClosing();
  }

  private boolean spin(@Nullable Lane lane, long start) throws IOException {
    for (long waited = 0; ; waited = System.nanoTime() - start) {
      if (lane != null) {
        lane.poll();
      }
      boolean ready =
          isReady() || (lane == null && Jdk.poll(socket.fd, socket.kernelEvents(event), 0) != 0);
      if (ready || !idle.mayGoOn(waited)) {
        idle.spun(waited, ready);
        return ready;
      }
      IdleStrategy.pause(waited);
    }
  }

  private void sleep(long nanos, @Nullable BooleanSupplier isOpen) throws IOException {
    synchronized (this) {
      woken = false;
      sleeper = Thread.currentThread();
    }
    try {
      if (isReady()) {
        return;
      }
      Lane lane = socket.carrier();
      if (lane != null || socket.kernelEvents(event) == 0) {
        park(lane, nanos, isOpen != null);
      } else if (isOpen != null) {
        Jdk.pollVirtual(socket.number, event, nanos, () -> isOpen.getAsBoolean() && !wasWoken());
      } else if (enterKernel()) {
        Jdk.poll(
            socket.fd, event, nanos == 0 ? -1 : Math.max(1, TimeUnit.NANOSECONDS.toMillis(nanos)));
      }
    } finally {
      synchronized (this) {
        sleeper = null;
        inKernel = 0;
      }
    }
  }

  private synchronized boolean wasWoken() {
    return woken;
  }

  private synchronized boolean enterKernel() {
    inKernel = woken ? 0 : Jdk.nativeThread();
    return !woken;
  }

  /**
   * The kernel's wait ignores an interrupt of a platform thread. A channel is closed by it instead.
   */
  private void park(@Nullable Lane lane, long nanos, boolean isVirtual) {
    boolean interrupted = false;
    long start = System.nanoTime();
    if (lane != null) {
      lane.addSleeper();
    }
    try {
      long left = nanos == 0 ? Long.MAX_VALUE : nanos;
      while (left > 0 && !wasWoken() && !(isVirtual && Thread.currentThread().isInterrupted())) {
        interrupted |= !isVirtual && Thread.interrupted();
        LockSupport.parkNanos(this, left);
        left = nanos == 0 ? left : nanos - (System.nanoTime() - start);
      }
    } finally {
      if (lane != null) {
        lane.removeSleeper();
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
