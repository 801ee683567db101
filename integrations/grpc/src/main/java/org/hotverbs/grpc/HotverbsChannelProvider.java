package org.hotverbs.grpc;

import io.grpc.ChannelCredentials;
import io.grpc.ManagedChannelBuilder;
import io.grpc.ManagedChannelProvider;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyChannelProvider;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;

/**
 * Takes the targets in {@code hotverbs.grpc.targets}, and leaves the rest to gRPC's own providers.
 */
public final class HotverbsChannelProvider extends ManagedChannelProvider {
  public HotverbsChannelProvider() {}

  @Override
  protected boolean isAvailable() {
    return true;
  }

  @Override
  protected int priority() {
    return OtherProviders.PRIORITY;
  }

  @Override
  protected Collection<Class<? extends SocketAddress>> getSupportedSocketAddressTypes() {
    return List.of(InetSocketAddress.class);
  }

  @Override
  protected ManagedChannelBuilder<?> builderForAddress(String host, int port) {
    boolean bareIpv6 = host.contains(":") && !host.startsWith("[");
    return Selection.listsTarget((bareIpv6 ? "[" + host + "]" : host) + ":" + port)
        ? HotverbsGrpc.configure(NettyChannelBuilder.forAddress(host, port))
        : askOthers("builderForAddress", new Class<?>[] {String.class, int.class}, host, port);
  }

  @Override
  protected ManagedChannelBuilder<?> builderForTarget(String target) {
    return Selection.listsTarget(target)
        ? HotverbsGrpc.configure(NettyChannelBuilder.forTarget(target))
        : askOthers("builderForTarget", new Class<?>[] {String.class}, target);
  }

  @Override
  protected NewChannelBuilderResult newChannelBuilder(
      String target, ChannelCredentials credentials) {
    return ifListed(
        target, () -> new NettyChannelProvider().newChannelBuilder(target, credentials));
  }

  @Override
  protected NewChannelBuilderResult newChannelBuilder(
      String target,
      ChannelCredentials credentials,
      NameResolverRegistry resolvers,
      NameResolverProvider resolver) {
    return ifListed(
        target,
        () ->
            new NettyChannelProvider().newChannelBuilder(target, credentials, resolvers, resolver));
  }

  /** After an error, gRPC asks its next provider. */
  private static NewChannelBuilderResult ifListed(
      String target, Supplier<NewChannelBuilderResult> netty) {
    if (!Selection.listsTarget(target)) {
      return NewChannelBuilderResult.error("the target is not in " + Selection.TARGETS);
    }
    NewChannelBuilderResult result = netty.get();
    if (!(result.getChannelBuilder() instanceof NettyChannelBuilder builder)) {
      throw new IllegalArgumentException(
          "cannot move "
              + target
              + " onto Hotverbs; use gRPC's own TlsChannelCredentials, or take it out of "
              + Selection.TARGETS
              + ": "
              + result.getError());
    }
    return NewChannelBuilderResult.channelBuilder(HotverbsGrpc.configure(builder));
  }

  private ManagedChannelBuilder<?> askOthers(String method, Class<?>[] types, Object... arguments) {
    return (ManagedChannelBuilder<?>)
        OtherProviders.ask(ManagedChannelProvider.class, this, method, types, arguments);
  }
}
