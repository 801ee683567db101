package org.hotverbs.channel.internal.api;

import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ConnectRequest;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.internal.session.Dialer;
import org.hotverbs.channel.internal.session.LocalEndpoint;
import org.hotverbs.channel.internal.session.PendingRequest;
import org.hotverbs.channel.internal.tls.Identity;
import org.hotverbs.rdma.RdmaException;

/** The application's side of a request to connect. */
public final class RequestHandle implements ConnectRequest {
  /** An endpoint that is to get a channel, and the order in which its future completes. */
  public record Owner(LocalEndpoint endpoint, CompletionOrder completions) {}

  private final PendingRequest request;
  private final Function<Endpoint, Owner> owners;

  public RequestHandle(PendingRequest request, Function<Endpoint, Owner> owners) {
    this.request = request;
    this.owners = owners;
  }

  @Override
  public InetSocketAddress peer() {
    return request.peer();
  }

  @Override
  public Optional<Principal> peerPrincipal() {
    return Optional.ofNullable(request.identity()).map(Identity::principal);
  }

  @Override
  public InetSocketAddress localAddress() {
    return request.localAddress();
  }

  @Override
  public CompletableFuture<Channel> accept(Endpoint endpoint) {
    Owner owner = owners.apply(endpoint);
    Promise<Channel> promise = new Promise<>(owner.completions);
    request.accept(
        owner.endpoint,
        new Dialer.Result() {
          @Override
          public void connected(Channel channel) {
            if (promise.claim()) {
              promise.settle(channel, null);
            } else {
              owner.completions.threads.loop.afterUnlock(
                  () -> channel.abort("the server no longer wants the channel"));
            }
          }

          @Override
          public void failed(RdmaException cause) {
            owner.completions.threads.loop.run(() -> promise.failIfUnclaimed(cause));
          }
        });
    return promise;
  }

  @Override
  public void reject(String reason) {
    request.reject(Objects.requireNonNull(reason, "reason"));
  }
}
