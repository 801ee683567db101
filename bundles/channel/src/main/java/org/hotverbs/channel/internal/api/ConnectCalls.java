package org.hotverbs.channel.internal.api;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.session.Dialer;
import org.hotverbs.rdma.RdmaException;

/** Connects, blocking or with a future. */
public final class ConnectCalls {
  private ConnectCalls() {}

  /** Waits for the dialer that a function starts under the lock. */
  public static Channel connect(DomainLoop loop, Function<Dialer.Result, Dialer> dial)
      throws InterruptedException {
    CompletableFuture<Channel> outcome = new CompletableFuture<>();
    Dialer.Result result =
        new Dialer.Result() {
          @Override
          public void connected(Channel channel) {
            outcome.complete(channel);
          }

          @Override
          public void failed(RdmaException cause) {
            outcome.completeExceptionally(cause);
          }
        };
    Dialer dialer = loop.call(() -> dial.apply(result));
    try {
      return outcome.get();
    } catch (InterruptedException e) {
      dialer.channel().abort("the caller was interrupted");
      throw e;
    } catch (ExecutionException e) {
      RdmaException cause = (RdmaException) Objects.requireNonNull(e.getCause());
      throw new RdmaException(cause.kind(), cause.getMessage(), e);
    }
  }

  public static CompletableFuture<Channel> connectAsync(
      CompletionOrder completions, Function<Dialer.Result, Dialer> dial) {
    Promise<Channel> promise = new Promise<>(completions);
    Dialer.Result result =
        new Dialer.Result() {
          @Override
          public void connected(Channel channel) {
            if (promise.claim()) {
              promise.settle(channel, null);
            }
          }

          @Override
          public void failed(RdmaException cause) {
            promise.failIfUnclaimed(cause);
          }
        };
    completions.threads.loop.run(
        () -> {
          Channel channel = dial.apply(result).channel();
          promise.whenGivenUp(() -> channel.abort("the caller no longer wants the channel"));
        });
    return promise;
  }
}
