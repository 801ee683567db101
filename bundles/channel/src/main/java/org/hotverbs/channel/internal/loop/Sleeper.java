package org.hotverbs.channel.internal.loop;

import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * One sleep of a waiting thread. Whoever signals runs the sleeper's test, so that a change wakes
 * only the threads that it concerns. Used under the domain's lock, and reused.
 */
final class Sleeper {
  final LinkedQueue.Node<Sleeper> node = new LinkedQueue.Node<>(this);

  private @Nullable Thread thread;
  private @Nullable Predicate<Object> test;
  private @Nullable Object argument;
  private @Nullable CompletionPoller poller;
  private boolean leads;
  private boolean woken;
  private boolean testing;

  /** What the test threw on another thread, which belongs to this one's caller. */
  private @Nullable RuntimeException thrown;

  /**
   * Sleeps once, letting go of the lock meanwhile: on the device if it is free, and else parked.
   */
  @SuppressWarnings("unchecked") // The test gets only the argument that came with it.
  <A> void sleep(
      DomainLoop loop,
      @Nullable CompletionPoller device,
      boolean mayLead,
      Predicate<A> until,
      A subject,
      long nanos)
      throws InterruptedException {
    thread = Thread.currentThread();
    test = (Predicate<Object>) until;
    argument = subject;
    poller = device;
    leads = device != null && mayLead && !device.hasLeader();
    woken = false;
    thrown = null;
    try {
      if (device != null && leads) {
        device.lead(nanos);
      } else {
        follow(loop, nanos);
      }
    } finally {
      if (device != null && leads) {
        device.leave();
      }
      thread = null;
      test = null;
      argument = null;
      poller = null;
    }
    if (thrown != null) {
      throw thrown;
    }
  }

  /** Wakes the thread if its test holds, or if another device now brings what it waits for. */
  void wakeIfDue(@Nullable CompletionPoller device) {
    if (woken || testing || Thread.currentThread().equals(thread)) {
      return;
    }
    testing = true;
    try {
      woken =
          device != poller || Objects.requireNonNull(test).test(Objects.requireNonNull(argument));
    } catch (RuntimeException e) {
      thrown = e;
      woken = true;
    } finally {
      testing = false;
    }
    if (woken && poller != null && leads) {
      poller.wakeLeader();
    } else if (woken) {
      // It stops counting now, so that the poller's thread knows that it may stand by.
      countAsFollower(-1);
      LockSupport.unpark(thread);
    }
  }

  @SuppressWarnings("LockNotBeforeTry")
  private void follow(DomainLoop loop, long nanos) throws InterruptedException {
    countAsFollower(1);
    try {
      loop.unlock();
      LockSupport.parkNanos(this, nanos);
    } finally {
      loop.lock();
      if (!woken) {
        countAsFollower(-1);
      }
    }
    if (thrown == null && Thread.interrupted()) {
      throw new InterruptedException();
    }
  }

  private void countAsFollower(int change) {
    if (poller != null) {
      poller.addFollowers(change);
    }
  }
}
