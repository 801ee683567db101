package org.hotverbs.shell;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.spi.Threads;

/**
 * Runs a task at intervals until it is closed, whatever the task throws. The JDK's scheduler gives
 * a task up after its first failure, and loses its thread when the heap is full.
 */
public final class Periodic implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Periodic.class.getName());

  private final Thread thread;
  private final String failureMessage;
  private final long intervalNanos;
  private final Runnable task;
  private volatile boolean closed;

  public Periodic(String name, Duration interval, Runnable task) {
    this.failureMessage = "the " + name + " thread failed, and will try again";
    this.intervalNanos = interval.toNanos();
    this.task = task;
    thread = Threads.daemon(name, this::run);
  }

  public void start() {
    thread.start();
  }

  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(thread);
  }

  private void run() {
    boolean failing = false;
    while (!closed) {
      try {
        LockSupport.parkNanos(intervalNanos);
        Thread.interrupted(); // A pending interrupt would make this spin.
        if (!closed) {
          task.run();
        }
        failing = false;
      } catch (Throwable e) {
        if (!failing) {
          Threads.warn(LOG, failureMessage, e);
        }
        failing = true;
      }
    }
  }
}
