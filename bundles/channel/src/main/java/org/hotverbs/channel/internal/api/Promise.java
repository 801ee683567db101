package org.hotverbs.channel.internal.api;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * A future that either the channel or its holder settles, never both: once a message is taken for
 * it, a cancel or a timeout is too late, and so loses nothing. The channel's calls need the lock.
 */
class Promise<T extends @Nullable Object> extends CompletableFuture<T> {
  final LinkedQueue.Node<Promise<?>> inOrder = new LinkedQueue.Node<>(this);

  private final CompletionOrder order;
  private final AtomicBoolean claimed = new AtomicBoolean();
  private LinkedQueue.@Nullable Node<?> place;
  private @Nullable Task expiry;
  private @Nullable Runnable whenGivenUp;
  private boolean ended;

  /** It was complete on return, and has not been waited for. */
  private boolean skipped;

  private @Nullable T value;
  private @Nullable RuntimeException failure;

  Promise(CompletionOrder order) {
    this.order = order;
  }

  /** Returns a promise that cannot be cancelled, since a device works for it until it ends. */
  static Promise<Void> committed(CompletionOrder order) {
    Promise<Void> promise = new Promise<>(order);
    promise.claim();
    return promise;
  }

  final boolean claim() {
    return claimed.compareAndSet(false, true);
  }

  /** Has a task run under the lock if the holder or the clock settles it. */
  final void whenGivenUp(Runnable task) {
    whenGivenUp = task;
  }

  /** Notes that it waits at a place in some queue, which it leaves however it ends. */
  final void waitAt(LinkedQueue.Node<?> node, Duration timeout, Supplier<String> whatIsMissing) {
    place = node;
    expiry = new Task(order.threads.loop, () -> expire(whatIsMissing.get(), timeout));
    expiry.scheduleAfter(Deadlines.nanos(timeout));
    order.expectCompletion();
  }

  final void leaveQueue() {
    if (place != null) {
      place.remove();
    }
    if (expiry != null) {
      expiry.cancel();
    }
  }

  /** Settles a promise that the channel has claimed. */
  final void settle(@Nullable T result, @Nullable RuntimeException cause) {
    value = result;
    failure = cause;
    leaveQueue();
    order.add(this);
    end();
  }

  /** Completes a claimed promise that has not been handed out, so that no callback can run. */
  final void succeedUnseen(@Nullable T result) {
    if (order.maySkipThread()) {
      value = result;
      skipped = true;
      deliver();
    } else {
      settle(result, null);
    }
  }

  final boolean hasEnded() {
    return ended;
  }

  final boolean hasWaited() {
    return place != null;
  }

  /** Settles a promise, unless its holder was first. */
  final void failIfUnclaimed(RuntimeException cause) {
    if (claim()) {
      settle(null, cause);
    } else {
      leaveQueue();
    }
  }

  /** Completes the future, which runs its holder's code. */
  final void deliver() {
    if (failure == null) {
      super.complete(value);
    } else {
      super.completeExceptionally(failure);
    }
  }

  @Override
  public final T get() throws InterruptedException, ExecutionException {
    await(Deadlines.never());
    return super.get();
  }

  @Override
  public final T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long deadline = Deadlines.after(Duration.ofNanos(unit.toNanos(timeout)));
    await(deadline);
    return super.get(Deadlines.until(deadline), TimeUnit.NANOSECONDS);
  }

  @Override
  public final T join() {
    try {
      await(Deadlines.never());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return super.join();
  }

  @Override
  public final boolean cancel(boolean mayInterrupt) {
    return (giveUp() && super.cancel(mayInterrupt)) || isCancelled();
  }

  @Override
  public final boolean complete(T result) {
    return giveUp() && super.complete(result);
  }

  @Override
  public final boolean completeExceptionally(Throwable cause) {
    return giveUp() && super.completeExceptionally(cause);
  }

  private void await(long deadline) throws InterruptedException {
    if (skipped) {
      skipped = false;
      order.skipWasHarmless();
    } else if (!isDone()) {
      order.await(this, deadline);
    }
  }

  private void end() {
    ended = true;
    order.ended(this);
  }

  private boolean giveUp() {
    boolean first = claim();
    if (first) {
      order.threads.loop.run(this::withdraw);
    }
    return first;
  }

  private void withdraw() {
    leaveQueue();
    end();
    if (whenGivenUp != null) {
      whenGivenUp.run();
    }
  }

  private void expire(String what, Duration timeout) {
    RdmaException cause = Deadlines.timeout(what, timeout);
    // Not in turn: a slow callback must not put a deadline off.
    CompletionOrder alone = order.another();
    if (claim()) {
      failure = cause;
      withdraw();
      alone.add(this);
    }
  }
}
