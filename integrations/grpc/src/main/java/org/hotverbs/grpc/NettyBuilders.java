package org.hotverbs.grpc;

import io.grpc.ChannelCredentials;
import io.grpc.ManagedChannelBuilder;
import io.grpc.ManagedChannelProvider.NewChannelBuilderResult;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.ServerBuilder;
import io.grpc.ServerCredentials;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyChannelProvider;
import io.grpc.netty.NettyServerBuilder;

/**
 * All that the providers need of {@code grpc-netty}, so that they load in a program that lacks it.
 */
final class NettyBuilders {
  private NettyBuilders() {}

  static ManagedChannelBuilder<?> forAddress(String host, int port) {
    return HotverbsGrpc.configure(NettyChannelBuilder.forAddress(host, port));
  }

  static ManagedChannelBuilder<?> forTarget(String target) {
    return HotverbsGrpc.configure(NettyChannelBuilder.forTarget(target));
  }

  static ManagedChannelBuilder<?> forTarget(String target, ChannelCredentials credentials) {
    return HotverbsGrpc.configure(NettyChannelBuilder.forTarget(target, credentials));
  }

  /**
   * As {@link #forTarget(String, ChannelCredentials)}, in the releases of gRPC that name a
   * resolver.
   */
  static ManagedChannelBuilder<?> forTarget(
      String target,
      ChannelCredentials credentials,
      NameResolverRegistry resolvers,
      NameResolverProvider resolver) {
    NewChannelBuilderResult result =
        new NettyChannelProvider().newChannelBuilder(target, credentials, resolvers, resolver);
    if (!(result.getChannelBuilder() instanceof NettyChannelBuilder builder)) {
      throw new IllegalArgumentException(result.getError());
    }
    return HotverbsGrpc.configure(builder);
  }

  static ServerBuilder<?> forPort(int port) {
    return HotverbsGrpc.configure(NettyServerBuilder.forPort(port));
  }

  static ServerBuilder<?> forPort(int port, ServerCredentials credentials) {
    return HotverbsGrpc.configure(NettyServerBuilder.forPort(port, credentials));
  }
}
