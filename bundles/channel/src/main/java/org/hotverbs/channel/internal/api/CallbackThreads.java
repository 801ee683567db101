package org.hotverbs.channel.internal.api;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.ServiceThread;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.loop.Throttle;
import org.hotverbs.channel.internal.loop.WaitQueue;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The threads on which a domain's futures complete. They are fixed in number however many channels
 * are busy. One that has just been at work waits on the device, as a blocking call does. Only while
 * callbacks block them all is another added. Used under the domain's lock.
 */
public final class CallbackThreads {
  private static final int THREADS =
      Math.max(2, Math.min(4, Runtime.getRuntime().availableProcessors()));
  private static final int MAX_THREADS = 256;
  private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** A thread that blocks in native code looks busy, so half a second counts as blocked too. */
  private static final int LOOKS_UNTIL_BLOCKED = 250;

  private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final long EXTRA_THREAD_NANOS = TimeUnit.SECONDS.toNanos(5);

  /** A thread's stay with one channel's futures. */
  final class Turn {
    private final LinkedQueue.Node<Turn> node = new LinkedQueue.Node<>(this);
    private final Thread thread = Thread.currentThread();
    private final boolean own;
    private @Nullable CompletionOrder order;
    private int looks;

    Turn(boolean own) {
      this.own = own;
    }

    void begin(CompletionOrder served) {
      order = served;
      turns.add(node);
    }

    void nextCallback() {
      looks = 0;
      if (!ready.isEmpty() || Objects.requireNonNull(order).waitsBehind(this)) {
        watch();
      }
    }

    void end() {
      order = null;
      node.remove();
    }

    private boolean waitsForFuture() {
      Object blocker = LockSupport.getBlocker(thread);
      return blocker != null && blocker.getClass().getNestHost() == CompletableFuture.class;
    }

    private boolean isBlocked() {
      Thread.State state = thread.getState();
      boolean waits = state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
      return looks >= (waits && !loop.isWantedBy(thread) ? 3 : LOOKS_UNTIL_BLOCKED);
    }
  }

  final DomainLoop loop;

  private final LinkedQueue<CompletionOrder> ready = new LinkedQueue<>();
  private final LinkedQueue<Turn> turns = new LinkedQueue<>();
  private final WaitQueue lingerer;
  private final BooleanSupplier hasWork = this::hasWork;
  private final Condition work;
  private final Task watchdog;
  private final Throttle warnings;
  private int threads;
  private int idle;
  private boolean lingering;

  /** A future has waited since a thread last lingered, so more are likely to. */
  private boolean expected;

  private boolean closed;

  public CallbackThreads(DomainLoop loop) {
    this.loop = loop;
    lingerer = WaitQueue.forAnyDevice(loop);
    work = loop.newCondition();
    watchdog = new Task(loop, this::look);
    warnings = new Throttle(loop);
  }

  /** Lets the threads end when they have nothing left to do. */
  public void close() {
    closed = true;
    lingerer.signal();
    work.signalAll();
  }

  boolean isClosed() {
    return closed;
  }

  boolean isInCallback() {
    for (Turn turn = turns.peek(); turn != null; turn = turn.node.nextMember()) {
      if (turn.thread.equals(Thread.currentThread())) {
        return true;
      }
    }
    return false;
  }

  void add(CompletionOrder order) {
    ready.add(order.inReady);
    if (threads == 0) {
      startThreads(closed ? 1 : THREADS);
    } else if (lingering) {
      lingerer.signal();
    } else if (idle == threads) {
      work.signal();
    } else {
      watch(); // A thread is at work, and most callbacks end sooner than another would wake.
    }
  }

  /** Takes futures that the application's executor has refused, since they must complete. */
  void standIn(CompletionOrder order, Throwable refusal) {
    warnings.warn(
        refusal.getClass(),
        "the executor for futures refused a task, so the domain's threads run it: " + refusal);
    add(order);
  }

  /** Notes that a future waits, so that somebody must watch the device for it. */
  void expectCompletion() {
    expected = true;
    if (idle == threads) {
      loop.stopPolling();
    }
  }

  /** Has the watchdog see to it that what is queued does not wait behind a slow callback. */
  void watch() {
    if (!watchdog.hasTime()) {
      watchdog.scheduleAfter(LOOK_NANOS);
    }
  }

  private boolean hasWork() {
    return closed || !ready.isEmpty();
  }

  private void look() {
    int blocked = 0;
    for (int left = turns.size(); left > 0; left--) {
      Turn turn = Objects.requireNonNull(turns.rotate());
      CompletionOrder order = Objects.requireNonNull(turn.order);
      turn.looks++;
      blocked += turn.own && turn.isBlocked() ? 1 : 0;
      if (order.waitsBehind(turn)) {
        watch();
        if (turn.waitsForFuture()) {
          order.overtake();
        }
      }
    }
    if (!ready.isEmpty()) {
      watch();
      if (idle > 0) {
        work.signal();
      } else if (blocked == threads && threads < MAX_THREADS) {
        startThreads(1);
      } else if (blocked == threads) {
        warnings.warn(
            this,
            "futures wait, as callbacks block all "
                + MAX_THREADS
                + " threads; give ChannelOptions an executor for code that blocks");
      }
    }
  }

  private void startThreads(int count) {
    watch();
    try {
      for (int i = 0; i < count; i++) {
        ServiceThread.create("channel-futures", this::turn).start();
        threads++;
      }
    } catch (OutOfMemoryError e) {
      watchdog.scheduleAfter(50 * LOOK_NANOS);
      warnings.warn(Thread.class, Failures.of("futures wait for a thread", e).getMessage());
    }
  }

  private boolean turn() throws InterruptedException {
    loop.lock();
    try {
      boolean more = serve(new Turn(true));
      threads -= more ? 0 : 1;
      return more;
    } finally {
      loop.unlock();
    }
  }

  /** Works until there is nothing left, and sleeps once. Returns false if the thread is to end. */
  private boolean serve(Turn turn) throws InterruptedException {
    for (CompletionOrder next = ready.poll(); next != null; next = ready.poll()) {
      next.takeTurn(turn);
      Thread.interrupted(); // One channel's interrupt is not the next one's.
      if (!hasWork() && !lingering && expected) {
        linger();
      }
    }
    return loop.catchUp() || (!closed && sleep());
  }

  private void linger() throws InterruptedException {
    lingering = true;
    expected = false;
    try {
      lingerer.await(hasWork, System.nanoTime() + LINGER_NANOS);
    } finally {
      lingering = false;
    }
  }

  @SuppressWarnings("WaitNotInLoop")
  private boolean sleep() throws InterruptedException {
    idle++;
    try {
      if (threads <= THREADS) {
        work.await();
        return true;
      }
      return work.awaitNanos(EXTRA_THREAD_NANOS) > 0 || threads <= THREADS || !ready.isEmpty();
    } finally {
      idle--;
    }
  }
}
