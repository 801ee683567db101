package org.hotverbs.channel.internal.memory;

import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.loop.Throttle;
import org.hotverbs.channel.internal.loop.Worker;
import org.hotverbs.channel.internal.util.LinkedQueue;

/**
 * The memory that a domain's channels may hold for their messages. It is split into shares, so that
 * no use can starve another: unsent messages cannot keep the domain from receiving, nor unread ones
 * keep out the message that the application is waiting for. Used under the domain's lock.
 */
public final class MemoryBudget {
  /** The channel behind a lease. */
  public interface Holder {
    /** Memory has come, or others want some. */
    void changed();

    /** Gives back what holds no message. */
    void trim();

    /** Gives back a message that the application asked for and has not taken. */
    void revoke();

    /** Returns a number that grows while the channel is in use. */
    long activity();
  }

  private static final long SWEEP_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Registered memory is pinned, so it goes back after this many sweeps without use. */
  static final int IDLE_SWEEPS = 30;

  final DomainLoop loop;
  final Worker allocator;
  final StagingPool pool;
  final Throttle shortages;

  private final Account sending;
  private final Account readAhead;
  private final Account awaited;
  private final long ringLimit;

  /** The most that one direction of a channel grows to by itself. */
  final int mostBytes;

  private final LinkedQueue<Lease> leases = new LinkedQueue<>();
  private final Task sweeper;
  private long ringBytes;
  private boolean ringsRefused;
  private long sweeps;
  private boolean closed;

  /** The process is short of memory at this moment, so all of it counts as wanted by others. */
  boolean releasing;

  public MemoryBudget(DomainLoop loop, long bytes) {
    this.loop = loop;
    sending = new Account(bytes / 2);
    readAhead = new Account(bytes / 4);
    awaited = new Account(bytes / 8);
    ringLimit = bytes / 8;
    mostBytes = (int) Long.highestOneBit(Math.min(bytes / 16, 1 << 30));
    pool = new StagingPool(Math.min(bytes / 8, 64 << 20));
    allocator = new Worker(loop, "channel-memory");
    shortages = new Throttle(loop);
    sweeper = new Task(loop, this::sweep);
  }

  public Lease forSending(Holder holder) {
    return new Lease(this, holder, sending, null);
  }

  public Lease forReceiving(Holder holder) {
    return new Lease(this, holder, readAhead, awaited);
  }

  public void close() {
    closed = true;
    sweeper.cancel();
    allocator.close();
    pool.dropSpares();
  }

  boolean isClosed() {
    return closed;
  }

  boolean reserveRing(int bytes) {
    if (ringBytes + bytes > ringLimit) {
      ringsRefused = true;
      return false;
    }
    ringBytes += bytes;
    return true;
  }

  void releaseRing(int bytes) {
    ringBytes -= bytes;
  }

  /** Has the sweeps look at a lease until it holds nothing. */
  void watch(LinkedQueue.Node<Lease> lease) {
    leases.add(lease);
    keepSweeping();
  }

  void keepSweeping() {
    if (!closed && !sweeper.hasTime()) {
      sweeper.scheduleAfter(SWEEP_NANOS);
    }
  }

  /** Gives back the buffers that have served their channels, and hold no message. */
  public void releaseIdle() {
    releasing = true;
    try {
      leases.toList().forEach(Lease::wakeHolder);
      loop.runTasks();
    } finally {
      releasing = false;
    }
    pool.dropSpares();
  }

  private void sweep() {
    boolean pressed =
        ringsRefused
            || !sending.waiting.isEmpty()
            || !readAhead.waiting.isEmpty()
            || !awaited.waiting.isEmpty();
    ringsRefused = false;
    for (int left = leases.size(); left > 0; left--) {
      Lease lease = leases.rotate();
      if (lease != null) {
        lease.sweep(pressed);
      }
    }
    if (++sweeps % IDLE_SWEEPS == 0) {
      pool.dropSpares();
    }
    if (!leases.isEmpty() || pool.hasSpares()) {
      keepSweeping();
    }
  }
}
