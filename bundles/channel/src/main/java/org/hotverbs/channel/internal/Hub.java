package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.hotverbs.channel.ArrivalQueue;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.ChannelTotals;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Memory;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Subscription;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/**
 * A domain. One lock guards all that is in it. A change marks its channel unsettled, and whoever
 * lets go of the lock first has those channels transmit, so a batch of changes shares its packets.
 */
public final class Hub implements Domain {
  static final System.Logger LOG = System.getLogger("org.hotverbs.channel");
  static final LongAdder OPEN = new LongAdder();
  static final LongAdder FAILOVERS = new LongAdder();
  private static final LongAdder FAILURES = new LongAdder();

  /** An answer often comes sooner than a sleeping thread could be woken. */
  private static final long SPIN_NANOS = TimeUnit.MICROSECONDS.toNanos(30);

  /** Queueing for the lock allocates. */
  private static final int LOCK_SPINS = 1000;

  final Rdma rdma;
  final Rails rails = new Rails(this);
  final Watcher watcher = new Watcher(this);

  /** Never shut down, so that a future can always complete. Its threads end by themselves. */
  final Executor workers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          1,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          task -> Threads.daemon("channel-worker", task));

  private final ReentrantLock lock = new ReentrantLock();
  private final ScheduledThreadPoolExecutor timers =
      new ScheduledThreadPoolExecutor(1, task -> Threads.daemon("channel-timer", task));
  private final Set<Connection> connections = new LinkedHashSet<>();
  private final Set<EndpointHandle> endpoints = new LinkedHashSet<>();
  private final Set<Reports> queues = new LinkedHashSet<>();
  private final ArrayDeque<Connection> unsettled = new ArrayDeque<>();
  private final Subscription events;
  private volatile boolean hasChannels;
  private boolean closed;

  public Hub(Rdma rdma) {
    this.rdma = rdma;
    timers.setRemoveOnCancelPolicy(true);
    try {
      events =
          rdma.subscribe(
              event -> {
                if (event.kind() == DeviceEvent.Kind.PORT_DOWN) {
                  locked(rails::checkPorts);
                }
              });
    } catch (RuntimeException e) {
      watcher.close();
      throw e;
    }
    watcher.start();
  }

  public static ChannelTotals totals() {
    return new ChannelTotals(OPEN.sum(), FAILOVERS.sum(), FAILURES.sum());
  }

  @Override
  public Endpoint createEndpoint(ChannelOptions options) {
    return adopt(endpoints, new EndpointHandle(this, options, false));
  }

  /** Creates an endpoint that closes this domain. */
  public Endpoint createSoleEndpoint(ChannelOptions options) {
    return adopt(endpoints, new EndpointHandle(this, options, true));
  }

  @Override
  public ArrivalQueue createArrivalQueue(int capacity) {
    return adopt(queues, new Reports(this, capacity));
  }

  @Override
  public Memory allocate(int length) {
    return register(Registered.allocatePages(length));
  }

  @Override
  public Memory register(ByteBuffer buffer) {
    return new Registered(this, buffer);
  }

  @Override
  public void close() {
    get(() -> List.copyOf(endpoints)).forEach(EndpointHandle::closeOwn);
    locked(
        () -> {
          closed = true;
          connections().forEach(connection -> connection.handle.abort("its domain was closed"));
          List.copyOf(queues).forEach(Reports::close);
          rails.close();
        });
    events.close();
    watcher.close();
    timers.shutdownNow();
  }

  private <T> T adopt(Set<T> owned, T child) {
    locked(
        () -> {
          requireOpen();
          owned.add(child);
        });
    return child;
  }

  void forget(EndpointHandle endpoint) {
    endpoints.remove(endpoint);
  }

  void forget(Reports queue) {
    queues.remove(queue);
  }

  void requireOpen() {
    if (closed) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the domain was closed");
    }
  }

  void add(Connection connection) {
    connections.add(connection);
    hasChannels = true;
    watcher.wake();
  }

  void remove(Connection connection) {
    connections.remove(connection);
    hasChannels = !connections.isEmpty();
    if (connection.wasOpen) {
      OPEN.decrement();
      FAILURES.add(connection.state == Channel.State.FAILED ? 1 : 0);
    }
  }

  boolean hasChannels() {
    return hasChannels;
  }

  List<Connection> connections() {
    return List.copyOf(connections);
  }

  void tick() {
    long now = System.nanoTime();
    for (Connection connection : connections()) {
      if (connection.isLive()) {
        connection.tick(now);
      }
    }
    rails.feedStarved();
  }

  Future<?> later(Duration delay, Runnable task) {
    return timers.schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
  }

  void unsettle(Connection connection) {
    if (!connection.unsettled) {
      connection.unsettled = true;
      unsettled.add(connection);
    }
  }

  Condition newCondition() {
    return lock.newCondition();
  }

  boolean isLocked() {
    return lock.isHeldByCurrentThread();
  }

  @SuppressWarnings("LockNotBeforeTry")
  void lock() {
    for (int i = 0; i < LOCK_SPINS; i++) {
      if (lock.tryLock()) {
        return;
      }
      Thread.onSpinWait();
    }
    lock.lock();
  }

  void unlock() {
    try {
      if (lock.getHoldCount() == 1) {
        settle();
      }
    } finally {
      lock.unlock();
    }
  }

  void locked(Runnable action) {
    lock();
    try {
      action.run();
    } finally {
      unlock();
    }
  }

  <T extends @Nullable Object> T get(Supplier<T> action) {
    lock();
    try {
      return action.get();
    } finally {
      unlock();
    }
  }

  /** Makes progress on the caller's thread. Needs the lock. */
  void poll() {
    settle();
    rails.poll();
    settle();
  }

  /**
   * Polls for a moment and then sleeps, until a test holds; false if the deadline comes first.
   * Needs the lock.
   */
  boolean await(Condition changes, BooleanSupplier test, long deadline)
      throws InterruptedException {
    long spinEnd = System.nanoTime() + SPIN_NANOS;
    for (boolean first = true; !test.getAsBoolean(); first = false) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      } else if (!first && Nanos.until(deadline) <= 0) {
        return false;
      } else if (first || (Nanos.until(spinEnd) > 0 && !lock.hasQueuedThreads())) {
        unlock();
        Thread.onSpinWait();
        lock();
        poll();
      } else {
        rails.takeOver();
        sleep(changes, Nanos.until(deadline));
      }
    }
    return true;
  }

  /** Sleeps once, unless there was something to settle first. Needs the lock. */
  @SuppressWarnings("WaitNotInLoop")
  void sleep(Condition changes, long nanos) throws InterruptedException {
    if (unsettled.isEmpty()) {
      changes.awaitNanos(nanos);
    } else {
      settle();
    }
  }

  private void settle() {
    for (Connection connection = unsettled.poll();
        connection != null;
        connection = unsettled.poll()) {
      connection.unsettled = false;
      connection.settle();
    }
  }
}
