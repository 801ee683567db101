package org.hotverbs.channel.internal.loop;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.hotverbs.channel.IdleStrategy;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The threads that wait for a change of one thing, such as a channel. A waiter polls the device
 * that would bring the change, spins if that has paid, and then sleeps on the device itself if it
 * can. All calls need the domain's lock.
 */
public final class WaitQueue {
  private static final MethodHandle IS_VIRTUAL = isVirtualHandle();

  private static final long MAX_TURNS_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long MAX_BULK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  private final DomainLoop loop;
  private final Supplier<@Nullable CompletionPoller> device;
  private final LinkedQueue<Sleeper> sleepers = new LinkedQueue<>();
  private @Nullable Sleeper spare;
  private LongSupplier bulkBytes = () -> 0;
  private boolean forAny;

  public WaitQueue(DomainLoop loop, Supplier<@Nullable CompletionPoller> device) {
    this.loop = loop;
    this.device = device;
  }

  /** Makes a queue whose spins allow a nanosecond for each byte that the peer may be copying. */
  public static WaitQueue forChannel(
      DomainLoop loop, Supplier<@Nullable CompletionPoller> device, LongSupplier bulkBytes) {
    WaitQueue queue = new WaitQueue(loop, device);
    queue.bulkBytes = bulkBytes;
    return queue;
  }

  /** Makes a queue for changes that any of the domain's channels can bring. */
  public static WaitQueue forAnyDevice(DomainLoop loop) {
    WaitQueue queue = new WaitQueue(loop, () -> loop.busiest);
    queue.forAny = true;
    return queue;
  }

  /** Makes a queue for changes that the domain's own threads bring. */
  public static WaitQueue forNoDevice(DomainLoop loop) {
    return new WaitQueue(loop, () -> null);
  }

  /** Wakes the waiters whose tests now hold. A test may so run on any thread. */
  public void signal() {
    for (Sleeper next = sleepers.peek(); next != null; next = next.node.nextMember()) {
      next.wakeIfDue(openDevice());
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
    if (test.test(argument)) {
      return true;
    }
    long start = System.nanoTime();
    long allowance = Math.min(Math.min(MAX_BULK_NANOS, bulkBytes.getAsLong()), deadline - start);
    if (first != null
        && deadline - start >= IdleStrategy.DEFAULT_SPIN_NANOS
        && spin(first, test, argument, start, allowance, deadline)) {
      return true;
    }
    long answersBefore = loop.answers;
    boolean answered = sleep(test, argument, deadline);
    loop.answers += answered ? 1 : 0;
    // Waits for bulk are few, so a penalty that counts them would last for seconds. And threads
    // that all sleep make each other too slow to spin for.
    if (allowance > 0 || loop.answers - answersBefore > 1) {
      loop.spin.slept(System.nanoTime() - start - allowance);
    }
    return answered;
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
  private <A> boolean spin(
      CompletionPoller poller,
      Predicate<A> test,
      A argument,
      long start,
      long allowance,
      long deadline) {
    if (!loop.spin.shouldSpin() || isVirtual()) {
      return false;
    }
    boolean answered;
    long answers = loop.answers;
    long lastAnswer = start;
    long quiet = 0;
    long now;
    loop.spinners++;
    try {
      do {
        boolean alone = loop.spinners == 1 && lastAnswer == start;
        loop.runTasksAndUnlock();
        IdleStrategy.pause(alone ? quiet : Long.MAX_VALUE);
        loop.lock();
        poller.poll();
        answered = test.test(argument);
        now = System.nanoTime();
        // Threads that take turns on a core each wait long, and yet none spins in vain.
        if (answers != loop.answers && now - start < MAX_TURNS_NANOS) {
          answers = loop.answers;
          lastAnswer = now;
        }
        quiet = now - lastAnswer;
      } while (!answered && now - deadline < 0 && loop.spin.mayGoOn(quiet - allowance));
    } finally {
      loop.spinners--;
    }
    // A stall holds up all who spin, and only the first to end counts it.
    loop.spin.spun(Math.min(quiet, now - loop.lastSpinEnded) - allowance, answered);
    loop.lastSpinEnded = now;
    loop.answers += answered ? 1 : 0;
    return answered;
  }

  private <A> boolean sleep(Predicate<A> test, A argument, long deadline)
      throws InterruptedException {
    do {
      long left = Deadlines.until(deadline);
      if (left <= 0) {
        return false;
      } else if (!loop.catchUp()) {
        sleepOnce(test, argument, left);
      }
    } while (!test.test(argument));
    return true;
  }

  private <A> void sleepOnce(Predicate<A> test, A argument, long nanos)
      throws InterruptedException {
    Sleeper sleeper = spare != null ? spare : new Sleeper();
    spare = null;
    if (forAny) {
      loop.stopPollingBut(openDevice());
    }
    sleepers.add(sleeper.node);
    try {
      sleeper.sleep(loop, openDevice(), !isVirtual(), test, argument, nanos);
    } finally {
      sleeper.node.remove();
      spare = sleeper;
    }
  }

  private @Nullable CompletionPoller openDevice() {
    CompletionPoller poller = device.get();
    return poller == null || poller.isClosed() ? null : poller;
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
