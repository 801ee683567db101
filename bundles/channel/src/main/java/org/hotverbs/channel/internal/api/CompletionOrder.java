package org.hotverbs.channel.internal.api;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.loop.WaitQueue;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Completes a channel's futures one after another, on a thread of the domain's or on the
 * application's executor. A future that has no callbacks is completed by the thread that waits for
 * it. Used under the domain's lock.
 */
public final class CompletionOrder {
  /** A thread then turns to other channels, so that a busy one starves none. */
  private static final int COMPLETIONS_PER_TURN = 16;

  private static final int MAX_SKIPS = 64;
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  private static final ThreadLocal<Boolean> IN_CALLBACK = ThreadLocal.withInitial(() -> false);

  final CallbackThreads threads;
  final LinkedQueue.Node<CompletionOrder> inReady = new LinkedQueue.Node<>(this);

  private final @Nullable Executor executor;
  private final LinkedQueue<Promise<?>> settled = new LinkedQueue<>();
  private final LinkedQueue.Node<Runnable> submission = new LinkedQueue.Node<>(this::submit);

  /** A thread has been asked for, or is at work. */
  private boolean served;

  /**
   * Futures that were complete on return since the last that was not, and that nobody has waited
   * for.
   */
  private final AtomicInteger skips = new AtomicInteger();

  private @Nullable WaitQueue callers;

  /** The future that a caller waits for on the device, and whether it is that caller's turn. */
  private @Nullable Promise<?> awaited;

  private boolean callersTurn;

  /** The last future that had to wait was completed so, and the next is likely to be. */
  private boolean callerWaits;

  /** The thread whose turn it is. */
  private @Nullable Thread current;

  private final Task watchdog;

  public CompletionOrder(CallbackThreads threads, @Nullable Executor executor) {
    this.threads = threads;
    this.executor = executor;
    watchdog = new Task(threads.loop, this::look);
  }

  void letCallersWaitOn(WaitQueue queue) {
    callers = executor == null ? queue : null;
  }

  CompletionOrder another() {
    return new CompletionOrder(threads, executor);
  }

  void add(Promise<?> promise) {
    if (threads.isClosed()) {
      // Nobody is left to overtake a callback that waits for it.
      threads.loop.afterUnlock(promise::deliver);
      return;
    }
    settled.add(promise.inOrder);
    if (served) {
      watch();
    } else if (promise == awaited && promise.getNumberOfDependents() == 0) {
      served = true;
      callersTurn = true;
    } else {
      callerWaits = false;
      askForThread();
    }
  }

  /**
   * Returns whether a future that nobody holds yet may complete at once, which saves waking a
   * thread. Now and then it says no, since a callback that starts the next call would overflow its
   * stack.
   */
  boolean maySkipThread() {
    if (served || skips.incrementAndGet() >= MAX_SKIPS) {
      skips.set(0);
      return false;
    }
    return true;
  }

  /** Notes that such a future was waited for, and so started no callback. It needs no lock. */
  void skipWasHarmless() {
    skips.updateAndGet(count -> Math.max(0, count - 1));
  }

  /** Notes that a future waits, so that somebody must watch the device for it. */
  void expectCompletion() {
    if (!callerWaits) {
      threads.expectCompletion();
    }
  }

  /** Notes that the channel or its holder has settled a future. */
  void ended(Promise<?> promise) {
    if (promise == awaited && callers != null) {
      callers.signal();
    }
  }

  /**
   * Waits for a future on the device, as a blocking call does, and completes it if it is next. It
   * returns at once where that could hold other futures up, and takes the lock itself.
   */
  void await(Promise<?> promise, long deadline) throws InterruptedException {
    WaitQueue queue = callers;
    if (queue == null) {
      return;
    }
    threads.loop.lock();
    try {
      if (!served && awaited == null && !IN_CALLBACK.get()) {
        awaited = promise;
        try {
          queue.await(Promise::hasEnded, promise, deadline);
        } finally {
          awaited = null;
          if (callersTurn) {
            callersTurn = false;
            callerWaits = true;
            takeTurn(1);
          }
        }
      }
    } finally {
      threads.loop.runTasksAndUnlock();
    }
  }

  private void watch() {
    if (!watchdog.hasTime()) {
      watchdog.scheduleAfter(LOOK_NANOS);
    }
  }

  /** Lets the next futures pass a callback that may be waiting for one of them. */
  private void look() {
    if (current == null || settled.isEmpty()) {
      return;
    }
    Object blocker = LockSupport.getBlocker(current);
    if (blocker != null && blocker.getClass().getNestHost() == CompletableFuture.class) {
      current = null;
      askForThread();
    } else {
      watch();
    }
  }

  /** Completes some futures on this thread, letting go of the lock for each. */
  void takeTurn() {
    takeTurn(COMPLETIONS_PER_TURN);
  }

  @SuppressWarnings("LockNotBeforeTry")
  private void takeTurn(int most) {
    Thread own = Thread.currentThread();
    boolean nested = IN_CALLBACK.get();
    IN_CALLBACK.set(true);
    current = own;
    try {
      for (int i = 0; i < most && own.equals(current) && !settled.isEmpty(); i++) {
        Promise<?> promise = Objects.requireNonNull(settled.poll());
        if (!settled.isEmpty()) {
          watch();
        }
        threads.loop.unlock();
        try {
          promise.deliver();
        } finally {
          threads.loop.lock();
        }
      }
    } finally {
      IN_CALLBACK.set(nested);
      if (own.equals(current)) {
        current = null;
        served = false;
        if (!settled.isEmpty()) {
          askForThread();
        }
      }
    }
  }

  private void askForThread() {
    served = true;
    if (executor == null) {
      threads.add(this);
    } else {
      threads.loop.afterUnlock(submission);
    }
  }

  private void runSubmitted(@Nullable Thread submitter) {
    // An executor may run a task at once, and a callback must not block whoever does the domain's
    // work.
    threads.loop.run(
        Thread.currentThread().equals(submitter) ? () -> threads.add(this) : this::takeTurn);
  }

  private void submit() {
    AtomicReference<@Nullable Thread> submitter = new AtomicReference<>(Thread.currentThread());
    try {
      Objects.requireNonNull(executor).execute(() -> runSubmitted(submitter.get()));
    } catch (RuntimeException | OutOfMemoryError e) {
      threads.loop.run(() -> threads.standIn(this, e));
    } finally {
      submitter.set(null);
    }
  }
}
