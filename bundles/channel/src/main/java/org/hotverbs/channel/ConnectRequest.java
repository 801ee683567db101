package org.hotverbs.channel;

import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A client that has passed the listener's filter, secret and check of certificates, and waits to be
 * accepted. Thread-safe, and no call waits. It is rejected when the listener closes, or after the
 * listener's {@link ChannelOptions#connectTimeout()}.
 */
@ProviderType
public interface ConnectRequest {
  InetSocketAddress peer();

  InetSocketAddress localAddress();

  /** Returns the subject of the client's certificate, if the listener requires one. */
  Optional<Principal> peerPrincipal();

  /**
   * Sets the channel up in an endpoint of any domain, with that endpoint's options. The channel
   * resumes through the listener's endpoint, so close that last. The future fails if the client has
   * left, no route works, or the request has been answered already.
   */
  CompletableFuture<Channel> accept(Endpoint owner);

  /** Tells the client why it is turned away. It does nothing if the request has been answered. */
  void reject(String reason);
}
