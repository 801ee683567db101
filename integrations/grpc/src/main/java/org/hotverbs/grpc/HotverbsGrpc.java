package org.hotverbs.grpc;

import io.grpc.netty.InternalNettyChannelBuilder;
import io.grpc.netty.InternalNettyServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import java.net.InetSocketAddress;
import org.hotverbs.netty.HotverbsServerSocketChannel;
import org.hotverbs.netty.HotverbsSocketChannel;

/** Puts gRPC's Netty builders on Hotverbs, whatever the settings list. */
public final class HotverbsGrpc {
  private HotverbsGrpc() {}

  /**
   * Sets the builder's channel type and event loops, and returns it. Where the program's releases
   * of gRPC do not fit, it warns and changes nothing.
   *
   * @throws IllegalArgumentException if a {@code hotverbs.netty} property has a bad value
   */
  public static NettyChannelBuilder configure(NettyChannelBuilder builder) {
    if (NettyFit.fits()) {
      checkSettings();
      // gRPC's own NIO loops, which end with its last channel.
      InternalNettyChannelBuilder.useNioTransport(builder);
      builder.channelType(HotverbsSocketChannel.class, InetSocketAddress.class);
    }
    return builder;
  }

  /** As {@link #configure(NettyChannelBuilder)}, for a server. */
  public static NettyServerBuilder configure(NettyServerBuilder builder) {
    if (NettyFit.fits()) {
      checkSettings();
      InternalNettyServerBuilder.useNioTransport(builder);
      builder.channelType(HotverbsServerSocketChannel.class);
    }
    return builder;
  }

  /**
   * A channel reads the settings when it is made. gRPC's server would hide the complaint behind
   * "channel not registered to an event loop".
   */
  private static void checkSettings() {
    new HotverbsServerSocketChannel().unsafe().closeForcibly();
  }
}
