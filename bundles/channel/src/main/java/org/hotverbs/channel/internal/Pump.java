package org.hotverbs.channel.internal;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;

/**
 * Gets a rail's completions processed. Threads that poll do it themselves. The pump's own thread
 * stands by while they do, and otherwise sleeps on the completion queue.
 */
final class Pump {
  private static final int BATCH = 64;
  private static final long STANDBY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final Duration LONG_SLEEP = Duration.ofMinutes(1);

  private final Hub hub;
  private final Rail rail;
  private final Completions batch = new Completions(BATCH);
  private final Thread thread;

  /** The thread has the queue and the batch. Two takers would put packets out of order. */
  private boolean sleeping;

  private volatile boolean polled;

  Pump(Hub hub, Rail rail) {
    this.hub = hub;
    this.rail = rail;
    thread = Threads.daemon("channel-" + rail.outlet.device(), this::run);
  }

  void start() {
    thread.start();
  }

  /** Needs the lock. */
  void poll() {
    if (!polled) {
      polled = true;
    }
    if (!sleeping) {
      try {
        if (rail.completions.poll(batch) > 0) {
          rail.process(batch);
        }
      } catch (RuntimeException e) {
        giveUp(e);
      }
    }
  }

  /** Ends the standby, as a poller is about to sleep. */
  void takeOver() {
    polled = false;
    LockSupport.unpark(thread);
  }

  private void run() {
    try {
      while (!rail.isClosed()) {
        if (polled) {
          polled = false;
          LockSupport.parkNanos(STANDBY_NANOS);
        } else {
          sleepAndProcess();
        }
      }
    } catch (RuntimeException | InterruptedException | Error e) {
      hub.locked(() -> giveUp(e));
    }
  }

  private void sleepAndProcess() throws InterruptedException {
    hub.lock();
    sleeping = true;
    hub.unlock();
    rail.completions.await(batch, LONG_SLEEP);
    hub.lock();
    try {
      sleeping = false;
      rail.process(batch);
    } finally {
      hub.unlock();
    }
  }

  private void giveUp(Throwable cause) {
    rail.close(cause instanceof RdmaException known ? known.getMessage() : cause.toString());
  }
}
