package org.hotverbs.channel.internal.blocking;

import java.util.Objects;
import java.util.concurrent.Executor;
import org.hotverbs.channel.internal.loop.ServiceThread;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Completes a channel's futures one after another, on a thread of the domain's or on the
 * application's executor. Used under the domain's lock.
 */
public final class CompletionOrder {
  /** A thread then turns to other channels, so that a busy one starves none. */
  private static final int COMPLETIONS_PER_TURN = 16;

  final CallbackThreads threads;
  final LinkedQueue.Node<CompletionOrder> inReady = new LinkedQueue.Node<>(this);

  private final @Nullable Executor executor;
  private final LinkedQueue<Promise<?>> settled = new LinkedQueue<>();
  private final LinkedQueue.Node<Runnable> submission = new LinkedQueue.Node<>(this::submit);

  /** A thread has been asked for, or is at work. */
  private boolean served;

  private CallbackThreads.@Nullable Turn current;

  public CompletionOrder(CallbackThreads threads, @Nullable Executor executor) {
    this.threads = threads;
    this.executor = executor;
  }

  CompletionOrder another() {
    return new CompletionOrder(threads, executor);
  }

  void add(Promise<?> promise) {
    settled.add(promise.inOrder);
    if (served) {
      threads.watch();
    } else {
      askForThread();
    }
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

  private void runSubmitted() {
    // An executor may run a task at once, and a callback must not block a thread that it waits for.
    threads.loop.run(
        ServiceThread.isCurrent()
            ? () -> threads.add(this)
            : () -> takeTurn(threads.new Turn(false)));
  }

  private void submit() {
    try {
      Objects.requireNonNull(executor).execute(this::runSubmitted);
    } catch (RuntimeException | OutOfMemoryError e) {
      threads.loop.run(() -> threads.standIn(this, e));
    }
  }
}
