package org.hotverbs.channel.internal.loop;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.locks.Condition;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The threads that wait for a change of one thing, such as a channel. A waiter polls the device
 * that would bring the change, spins if that has paid, and then sleeps on the device itself if it
 * can. All calls need the domain's lock.
 */
public final class WaitQueue {
  private static final MethodHandle IS_VIRTUAL = isVirtualHandle();

  private final DomainLoop loop;
  private final Supplier<@Nullable CompletionPoller> device;
  private @Nullable Condition condition;

  /** The poller on which a waiter of this queue sleeps as the leader. */
  private @Nullable CompletionPoller led;

  private @Nullable Thread leader;

  /** The poller that counts this queue's sleepers as its followers. */
  private @Nullable CompletionPoller followed;

  private int followers;
  private int sleepers;
  private long signals;

  public WaitQueue(DomainLoop loop, Supplier<@Nullable CompletionPoller> device) {
    this.loop = loop;
    this.device = device;
  }

  /** Makes a queue for changes that any of the domain's channels can bring. */
  public static WaitQueue forAnyDevice(DomainLoop loop) {
    return new WaitQueue(loop, () -> loop.busiest);
  }

  /** Makes a queue for changes that the domain's own threads bring. */
  public static WaitQueue forNoDevice(DomainLoop loop) {
    return new WaitQueue(loop, () -> null);
  }

  public void signal() {
    if (led != null && !Thread.currentThread().equals(leader)) {
      led.wakeLeader();
    }
    if (sleepers > 0 && condition != null) {
      // They stop counting now, so that the poller's thread knows that it may stand by.
      if (followed != null) {
        followed.addFollowers(-followers);
      }
      followed = null;
      followers = 0;
      sleepers = 0;
      signals++;
      condition.signalAll();
    }
  }

  /** Waits until a test holds, letting go of the lock meanwhile; false if the time runs out. */
  public boolean await(BooleanSupplier test, long deadline) throws InterruptedException {
    return await(BooleanSupplier::getAsBoolean, test, deadline);
  }

  /** As above, for callers that must not allocate a closure. */
  public <A> boolean await(Predicate<A> test, A argument, long deadline)
      throws InterruptedException {
    if (test.test(argument)) {
      return true;
    } else if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    loop.runTasks();
    CompletionPoller first = device.get();
    if (first != null) {
      first.poll();
    }
    return test.test(argument)
        || (first != null && spin(first, test, argument, deadline))
        || sleep(test, argument, deadline);
  }

  /** Waits to the deadline whatever interrupts come, and keeps them for the caller. */
  public boolean awaitUninterruptibly(BooleanSupplier test, long deadline) {
    boolean interrupted = false;
    try {
      while (true) {
        try {
          return await(test, deadline);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @SuppressWarnings("LockNotBeforeTry")
  private <A> boolean spin(CompletionPoller poller, Predicate<A> test, A argument, long deadline) {
    long start = System.nanoTime();
    if (deadline - start < SpinPolicy.SPIN_NANOS || !loop.spin.shouldSpin() || isVirtual()) {
      return false;
    }
    boolean answered;
    long spent;
    do {
      loop.runTasksAndUnlock();
      Thread.onSpinWait();
      loop.lock();
      poller.poll();
      answered = test.test(argument);
      spent = System.nanoTime() - start;
    } while (!answered && spent < SpinPolicy.SPIN_NANOS);
    loop.spin.spun(spent, answered);
    return answered;
  }

  private <A> boolean sleep(Predicate<A> test, A argument, long deadline)
      throws InterruptedException {
    do {
      long left = Deadlines.until(deadline);
      if (left <= 0) {
        return false;
      } else if (!loop.catchUp()) {
        CompletionPoller poller = device.get();
        if (poller == null || poller.isClosed()) {
          follow(null, left);
        } else if (poller.hasLeader() || led != null || isVirtual()) {
          follow(poller, left);
        } else {
          lead(poller, left);
        }
      }
    } while (!test.test(argument));
    return true;
  }

  private void lead(CompletionPoller poller, long nanos) throws InterruptedException {
    led = poller;
    leader = Thread.currentThread();
    try {
      poller.lead(nanos);
    } finally {
      led = null;
      leader = null;
      poller.leave();
    }
  }

  @SuppressWarnings("WaitNotInLoop")
  private void follow(@Nullable CompletionPoller poller, long nanos) throws InterruptedException {
    if (condition == null) {
      condition = loop.newCondition();
    }
    boolean counted = poller != null && (followed == null || followed == poller);
    if (poller != null && counted) {
      followed = poller;
      followers++;
      poller.addFollowers(1);
    }
    sleepers++;
    long seen = signals;
    try {
      condition.awaitNanos(nanos);
    } finally {
      if (signals == seen) {
        sleepers--;
        if (poller != null && counted) {
          followers--;
          poller.addFollowers(-1);
        }
      }
    }
  }

  /** A virtual thread must not hold its carrier, so it neither spins nor sleeps on a device. */
  private static boolean isVirtual() {
    try {
      return (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
    } catch (Throwable e) {
      throw new LinkageError("Thread.isVirtual threw", e);
    }
  }

  private static MethodHandle isVirtualHandle() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
    } catch (ReflectiveOperationException beforeJdk19) {
      return MethodHandles.dropArguments(
          MethodHandles.constant(boolean.class, false), 0, Thread.class);
    }
  }
}
