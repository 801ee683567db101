package org.hotverbs.grpc;

import io.grpc.ChannelCredentials;
import io.grpc.ManagedChannelBuilder;
import io.grpc.ManagedChannelProvider;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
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
    return takes((bareIpv6 ? "[" + host + "]" : host) + ":" + port)
        ? NettyBuilders.forAddress(host, port)
        : askOthers("builderForAddress", new Class<?>[] {String.class, int.class}, host, port);
  }

  @Override
  protected ManagedChannelBuilder<?> builderForTarget(String target) {
    return takes(target)
        ? NettyBuilders.forTarget(target)
        : askOthers("builderForTarget", new Class<?>[] {String.class}, target);
  }

  @Override
  protected NewChannelBuilderResult newChannelBuilder(
      String target, ChannelCredentials credentials) {
    return ifListed(target, () -> NettyBuilders.forTarget(target, credentials));
  }

  @Override
  protected NewChannelBuilderResult newChannelBuilder(
      String target,
      ChannelCredentials credentials,
      NameResolverRegistry resolvers,
      NameResolverProvider resolver) {
    return ifListed(
        target, () -> NettyBuilders.forTarget(target, credentials, resolvers, resolver));
  }

  /** After an error, gRPC asks its next provider. */
  private static NewChannelBuilderResult ifListed(
      String target, Supplier<ManagedChannelBuilder<?>> netty) {
    if (!takes(target)) {
      return NewChannelBuilderResult.error("the target is not in " + Selection.TARGETS);
    }
    try {
      return NewChannelBuilderResult.channelBuilder(netty.get());
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "cannot move "
              + target
              + " onto Hotverbs; use gRPC's own TlsChannelCredentials, or take it out of "
              + Selection.TARGETS
              + ": "
              + e.getMessage(),
          e);
    }
  }

  private static boolean takes(String target) {
    return Selection.listsTarget(target) && NettyFit.fits();
  }

  private ManagedChannelBuilder<?> askOthers(String method, Class<?>[] types, Object... arguments) {
    return (ManagedChannelBuilder<?>)
        OtherProviders.ask(ManagedChannelProvider.class, this, method, types, arguments);
  }
}
