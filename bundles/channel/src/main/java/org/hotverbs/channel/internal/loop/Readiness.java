package org.hotverbs.channel.internal.loop;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** What a domain has to tell an event loop. Handlers run only inside {@link #progress}. */
public final class Readiness {
  /** A channel or a listener that has a handler. */
  public interface Source {
    /**
     * Takes the next event, under the lock, and returns the call that tells it, or null if there is
     * none. A source that has more events adds itself again.
     */
    @Nullable Runnable nextEvent();
  }

  private final DomainLoop loop;
  private final LinkedQueue<Source> ready = new LinkedQueue<>();
  private final WaitQueue waiters;
  private final BooleanSupplier hasNews = this::hasNews;
  private final LinkedQueue.Node<Runnable> wakeCall = new LinkedQueue.Node<>(this::runWakeTask);
  private @Nullable Runnable armed;
  private volatile @Nullable Runnable due;

  /** A task that sets itself again leaves the devices to whoever polls them. */
  private volatile @Nullable Thread waking;

  private boolean woken;
  private boolean closed;

  public Readiness(DomainLoop loop) {
    this.loop = loop;
    waiters = WaitQueue.forAnyDevice(loop);
  }

  /** Notes that a source has an event. Needs the lock. */
  public void add(LinkedQueue.Node<Source> source) {
    ready.add(source);
    wake();
  }

  /** Polls, waits if there is nothing and a timeout, and returns how many handlers it called. */
  public int progress(Duration timeout) throws InterruptedException {
    loop.lock();
    try {
      waiters.await(hasNews, Deadlines.after(timeout));
      woken = false;
      if (closed && ready.isEmpty()) {
        throw new RdmaException(RdmaException.Kind.CLOSED, "the domain was closed");
      }
    } finally {
      loop.runTasksAndUnlock();
    }
    return progress();
  }

  public int progress() {
    int sources;
    loop.lock();
    try {
      if (ready.isEmpty()) {
        loop.pollDevices();
      }
      sources = ready.size();
    } finally {
      loop.unlock();
    }
    int calls = 0;
    for (int i = 0; i < sources; i++) {
      calls += serveNext() ? 1 : 0;
    }
    return calls;
  }

  public void whenReady(Runnable task) {
    loop.lock();
    try {
      armed = task;
      if (closed || !ready.isEmpty()) {
        wake();
      } else if (!Thread.currentThread().equals(waking)) {
        loop.stopPolling();
      }
    } finally {
      loop.unlock();
    }
  }

  /** Ends the current or the next wait in {@link #progress(Duration)}. */
  public void wakeup() {
    loop.lock();
    try {
      woken = true;
      waiters.signal();
    } finally {
      loop.unlock();
    }
  }

  /** Needs the lock. */
  public void close() {
    closed = true;
    wake();
  }

  private boolean hasNews() {
    return closed || woken || !ready.isEmpty();
  }

  private void wake() {
    waiters.signal();
    if (armed != null) {
      due = armed;
      armed = null;
      loop.afterUnlock(wakeCall);
    }
  }

  private void runWakeTask() {
    Runnable task = due;
    if (task != null) {
      waking = Thread.currentThread();
      try {
        task.run();
      } finally {
        waking = null;
      }
    }
  }

  /** Returns whether it called a handler. */
  private boolean serveNext() {
    Runnable event;
    loop.lock();
    try {
      Source source = ready.poll();
      event = source == null ? null : source.nextEvent();
    } finally {
      loop.runTasksAndUnlock();
    }
    if (event == null) {
      return false;
    }
    try {
      event.run();
    } catch (RuntimeException e) {
      Log.warn("a channel's handler threw", e);
    }
    return true;
  }
}
