package org.hotverbs.manager.internal.concurrent;

import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.ffi.PollWaiter;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * The threads that wait for one completion queue. One platform thread, the leader, may sleep on the
 * driver's descriptor; the others park. As with a {@link Signal}: read {@link #count()}, check the
 * condition, then sleep.
 */
public final class Waiters {
  private static final System.Logger LOG = System.getLogger(Waiters.class.getName());
  private static final AtomicBoolean WARNED = new AtomicBoolean();
  private static final long RETRY_NANOS = 100_000_000;

  private final Signal signal = new Signal();
  private final Gate leadership = new Gate();
  private final AtomicBoolean leaderAsleep = new AtomicBoolean();
  private final InterruptHook interruptHook = new InterruptHook(this::wakeLeader);
  // Made by the first leader, since most queues are only ever polled.
  private volatile @Nullable PollWaiter pollWaiter;
  private long retryAt = System.nanoTime();
  private volatile boolean closed;

  public long count() {
    return signal.count();
  }

  public void wakeAll() {
    signal.raise();
    wakeLeader();
  }

  public void park(long seen, long nanos) throws InterruptedException {
    signal.await(seen, nanos);
  }

  /** Makes the caller the leader until {@link #stopLeading}, or returns false if it must park. */
  public boolean tryLead() {
    if (isVirtual(Thread.currentThread()) || !leadership.tryEnter()) {
      return false;
    }
    boolean leads = false;
    try {
      leads = !closed && (pollWaiter != null || openPollWaiter());
      return leads;
    } finally {
      if (!leads) {
        leadership.leave();
      }
    }
  }

  public void stopLeading() {
    leadership.leave();
  }

  /** The leader's {@link #park}, which also ends when the descriptor is readable. */
  public void sleepOn(int descriptor, long seen, long nanos) {
    leaderAsleep.set(true);
    try {
      interruptHook.install();
      PollWaiter waiter = pollWaiter;
      if (waiter != null && count() == seen) {
        waiter.await(descriptor, nanos);
      }
    } finally {
      leaderAsleep.set(false);
      interruptHook.remove();
    }
  }

  /** Wakes all, and waits until the present leader has stopped; returns false at the deadline. */
  public boolean dismissLeader(Deadline deadline) {
    wakeAll();
    return leadership.awaitExit(deadline);
  }

  /** Dismisses the leader for good, and frees the eventfd; returns false at the deadline. */
  public boolean close(Deadline deadline) {
    closed = true;
    if (!dismissLeader(deadline)) {
      return false;
    }
    PollWaiter waiter = pollWaiter;
    if (waiter != null) {
      waiter.close();
    }
    return true;
  }

  private void wakeLeader() {
    if (leaderAsleep.get() && leaderAsleep.compareAndSet(true, false)) {
      PollWaiter waiter = pollWaiter;
      if (waiter != null) {
        waiter.wakeup();
      }
    }
  }

  private boolean openPollWaiter() {
    if (System.nanoTime() - retryAt < 0) {
      return false;
    }
    try {
      pollWaiter = new PollWaiter();
      return true;
    } catch (RdmaException e) {
      retryAt = System.nanoTime() + RETRY_NANOS;
      if (!WARNED.getAndSet(true)) {
        Threads.warn(
            LOG,
            "waits for completions are slower until a descriptor is free: " + e.getMessage(),
            null);
      }
      return false;
    }
  }

  // A virtual thread would hold its carrier in a native call. JDK 17 has no Thread.isVirtual, but
  // only the JDK's own subclasses can have these names.
  private static boolean isVirtual(Thread thread) {
    String type = thread.getClass().getName();
    return type.equals("java.lang.VirtualThread")
        || type.equals("java.lang.ThreadBuilders$BoundVirtualThread");
  }
}
