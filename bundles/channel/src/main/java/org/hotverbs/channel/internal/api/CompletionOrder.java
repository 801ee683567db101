package org.hotverbs.channel.internal.api;

import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Completes a channel's futures one after another, on a thread of the domain's or on the
 * application's executor. Used under the domain's lock.
 */
public final class CompletionOrder {
  /** A thread then turns to other channels, so that a busy one starves none. */
  private static final int COMPLETIONS_PER_TURN = 16;

  private static final int MAX_SKIPS = 64;

  final CallbackThreads threads;
  final LinkedQueue.Node<CompletionOrder> inReady = new LinkedQueue.Node<>(this);

  private final @Nullable Executor executor;
  private final LinkedQueue<Promise<?>> settled = new LinkedQueue<>();
  private final LinkedQueue.Node<Runnable> submission = new LinkedQueue.Node<>(this::submit);

  /** A thread has been asked for, or is at work. */
  private boolean served;

  private int skips;

  private CallbackThreads.@Nullable Turn current;

  public CompletionOrder(CallbackThreads threads, @Nullable Executor executor) {
    this.threads = threads;
    this.executor = executor;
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
      threads.watch();
    } else {
      askForThread();
    }
  }

  /**
   * Returns whether a future that nobody holds yet may complete at once, which saves waking a
   * thread. Now and then it says no, since a callback that starts the next call would overflow its
   * stack.
   */
  boolean maySkipThread() {
    skips = served ? 0 : (skips + 1) % MAX_SKIPS;
    return skips > 0;
  }

  boolean waitsBehind(CallbackThreads.Turn turn) {
    return current == turn && !settled.isEmpty();
  }

  /** Lets the next futures pass a callback that may be waiting for one of them. */
  void overtake() {
    current = null;
    askForThread();
  }

  /** Completes some futures on this thread, letting go of the lock for each. */
  @SuppressWarnings("LockNotBeforeTry")
  void takeTurn(CallbackThreads.Turn turn) {
    current = turn;
    turn.begin(this);
    try {
      for (int i = 0; i < COMPLETIONS_PER_TURN && current == turn && !settled.isEmpty(); i++) {
        Promise<?> promise = Objects.requireNonNull(settled.poll());
        turn.nextCallback();
        threads.loop.unlock();
        try {
          promise.deliver();
        } finally {
          threads.loop.lock();
        }
      }
    } finally {
      turn.end();
      if (current == turn) {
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
        Thread.currentThread().equals(submitter)
            ? () -> threads.add(this)
            : () -> takeTurn(threads.new Turn(false)));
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
