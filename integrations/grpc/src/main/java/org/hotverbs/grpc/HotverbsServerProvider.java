package org.hotverbs.grpc;

import io.grpc.ServerBuilder;
import io.grpc.ServerCredentials;
import io.grpc.ServerProvider;

/** Takes the ports in {@code hotverbs.grpc.ports}, and leaves the rest to gRPC's own providers. */
public final class HotverbsServerProvider extends ServerProvider {
  public HotverbsServerProvider() {}

  @Override
  protected boolean isAvailable() {
    return true;
  }

  @Override
  protected int priority() {
    return OtherProviders.PRIORITY;
  }

  @Override
  protected ServerBuilder<?> builderForPort(int port) {
    return Selection.listsPort(port) && NettyFit.fits()
        ? NettyBuilders.forPort(port)
        : (ServerBuilder<?>)
            OtherProviders.ask(
                ServerProvider.class, this, "builderForPort", new Class<?>[] {int.class}, port);
  }

  @Override
  protected NewServerBuilderResult newServerBuilderForPort(
      int port, ServerCredentials credentials) {
    if (!Selection.listsPort(port) || !NettyFit.fits()) {
      // After an error, gRPC asks its next provider.
      return NewServerBuilderResult.error("the port is not in " + Selection.PORTS);
    }
    try {
      return NewServerBuilderResult.serverBuilder(NettyBuilders.forPort(port, credentials));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "cannot move port "
              + port
              + " onto Hotverbs; use gRPC's own TlsServerCredentials, or take it out of "
              + Selection.PORTS
              + ": "
              + e.getMessage(),
          e);
    }
  }
}
