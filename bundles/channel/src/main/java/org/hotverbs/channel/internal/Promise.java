package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A future that either the channel or its holder settles, never both: once a message is taken for
 * it, a cancel or a timeout is too late, and so loses nothing.
 */
final class Promise<T extends @Nullable Object> extends CompletableFuture<T> {
  /** What a waiting send is to send. */
  @Nullable ByteBuffer message;

  private final Executor executor;
  private final AtomicBoolean claimed = new AtomicBoolean();

  /** The executor runs the completion, and so the holder's code, outside the lock. */
  Promise(Executor executor) {
    this.executor = executor;
  }

  boolean claim() {
    return claimed.compareAndSet(false, true);
  }

  boolean isClaimed() {
    return claimed.get();
  }

  void succeed(@Nullable T value) {
    executor.execute(() -> super.complete(value));
  }

  void fail(RuntimeException cause) {
    executor.execute(() -> super.completeExceptionally(cause));
  }

  /** Unless it is settled, fails it after the timeout. However it ends, it leaves its queue. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void expire(Hub hub, Duration timeout, String what, Collection<?> queue) {
    if (!isClaimed()) {
      Future<?> timer =
          hub.later(
              timeout,
              () -> {
                if (claim()) {
                  // Not in turn: a slow callback must not put a deadline off.
                  hub.workers.execute(
                      () -> super.completeExceptionally(Nanos.timeout(what, timeout)));
                }
              });
      whenComplete(
          (value, failure) -> {
            timer.cancel(false);
            if (failure != null) {
              hub.locked(() -> queue.remove(this));
            }
          });
    }
  }

  @Override
  public boolean cancel(boolean mayInterrupt) {
    return (claim() && super.cancel(mayInterrupt)) || isCancelled();
  }

  @Override
  public boolean complete(T value) {
    return claim() && super.complete(value);
  }

  @Override
  public boolean completeExceptionally(Throwable cause) {
    return claim() && super.completeExceptionally(cause);
  }
}
