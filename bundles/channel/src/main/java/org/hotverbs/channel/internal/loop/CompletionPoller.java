package org.hotverbs.channel.internal.loop;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Gets one completion queue, or one set of sockets, served. Whoever polls or waits does that work.
 * At most one thread, the leader, sleeps on the queue; other waiters are followers, which sleep
 * until they are signalled. The poller's own thread leads when the application does not, and
 * otherwise stands by.
 */
public final class CompletionPoller {
  /** A completion queue, and what is done with its completions. */
  public interface Source {
    /** Processes what is ready, under the lock. Returns whether there was anything. */
    boolean poll();

    /** Sleeps, outside the lock, until a poll may find something. */
    void awaitReady(long nanos) throws InterruptedException;

    /** Ends the current or the next sleep. */
    void wakeup();
  }

  private static final long STANDBY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private final DomainLoop loop;
  private final Source source;
  private final Thread thread;

  // Written under the lock. The standby reads them without, so as not to be in a poller's way.
  private volatile @Nullable Thread leader;
  private volatile int followers;
  private volatile boolean closed;

  /** The application has polled since the standby last looked. */
  private volatile boolean attended;

  /** The thread sleeps until it is unparked, since a leader has long been asleep. */
  private volatile boolean parked;

  private boolean dismissed;

  public CompletionPoller(DomainLoop loop, String name, Source source) {
    this.loop = loop;
    this.source = source;
    thread = ServiceThread.create(name, this::turn);
  }

  /** Needs the lock, as all calls do. */
  public void start() {
    thread.start();
  }

  /** Says whether messages come this way, so that a thread which polls for any should look here. */
  public void setInUse(boolean inUse) {
    loop.pollers.remove(this);
    if (inUse) {
      loop.pollers.add(this);
    } else if (loop.busiest == this) {
      loop.busiest = null;
    }
  }

  public void close() {
    closed = true;
    setInUse(false);
    source.wakeup();
    LockSupport.unpark(thread);
  }

  /** Processes completions on the application's thread, and runs the tasks that they schedule. */
  public void poll() {
    if (!attended) {
      attended = true;
    }
    if (leader == thread && followers == 0 && !dismissed) {
      dismissed = true;
      source.wakeup();
    }
    process();
  }

  /** Ends the standby now rather than at its next look. */
  public void takeOver() {
    attended = false;
    if (leader == null) {
      LockSupport.unpark(thread);
    }
  }

  boolean isClosed() {
    return closed;
  }

  public boolean hasLeader() {
    return leader != null;
  }

  /** Sleeps on the queue as its leader, letting go of the lock meanwhile. */
  @SuppressWarnings("LockNotBeforeTry")
  void lead(long nanos) throws InterruptedException {
    leader = Thread.currentThread();
    try {
      loop.unlock();
      source.awaitReady(nanos);
    } finally {
      loop.lock();
      leader = null;
    }
    process();
  }

  /** Notes that a waiter which has led is leaving, though it may soon be back. */
  void leave() {
    attended = true;
    if (parked || followers > 0) {
      LockSupport.unpark(thread);
    }
  }

  void wakeLeader() {
    source.wakeup();
  }

  void addFollowers(int count) {
    int total = followers + count;
    followers = total;
    if (count > 0 && leader == null) {
      LockSupport.unpark(thread);
    }
  }

  private void process() {
    if (!closed && source.poll() && loop.busiest != this && loop.pollers.contains(this)) {
      loop.busiest = this;
    }
    loop.runTasks();
  }

  private boolean turn() throws InterruptedException {
    if (attended && followers == 0) {
      attended = false;
      LockSupport.parkNanos(STANDBY_NANOS);
    } else if (leader != null) {
      parkWhileLed();
    } else {
      serve();
    }
    return !closed;
  }

  private void parkWhileLed() {
    parked = true;
    if (leader != null && !closed) {
      LockSupport.park();
    }
    parked = false;
  }

  private void serve() throws InterruptedException {
    loop.lock();
    try {
      if (leader == null && !closed) {
        dismissed = false;
        lead(Deadlines.FOREVER_NANOS);
      }
    } finally {
      loop.unlock();
    }
  }
}
