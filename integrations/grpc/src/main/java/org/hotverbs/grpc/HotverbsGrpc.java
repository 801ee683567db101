package org.hotverbs.grpc;

import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetSocketAddress;
import org.hotverbs.netty.HotverbsServerSocketChannel;
import org.hotverbs.netty.HotverbsSocketChannel;

/** Puts gRPC's Netty builders on Hotverbs, whatever the settings list. */
public final class HotverbsGrpc {
  private HotverbsGrpc() {}

  /**
   * Sets the builder's channel type and event loops, and returns it.
   *
   * @throws IllegalArgumentException if a {@code hotverbs.netty} property has a bad value
   */
  public static NettyChannelBuilder configure(NettyChannelBuilder builder) {
    checkSettings();
    return builder
        .channelType(HotverbsSocketChannel.class, InetSocketAddress.class)
        .eventLoopGroup(SharedLoops.GROUP);
  }

  /** As {@link #configure(NettyChannelBuilder)}, for a server. */
  public static NettyServerBuilder configure(NettyServerBuilder builder) {
    checkSettings();
    return builder
        .channelType(HotverbsServerSocketChannel.class)
        .bossEventLoopGroup(SharedLoops.GROUP)
        .workerEventLoopGroup(SharedLoops.GROUP);
  }

  /**
   * A channel reads the settings when it is made, and holds nothing yet. gRPC's server would hide
   * the complaint behind "channel not registered to an event loop".
   */
  private static void checkSettings() {
    var unused = new HotverbsServerSocketChannel();
  }

  /**
   * gRPC takes a channel class only together with a group. Its threads are daemons that start when
   * they get a connection. They are NIO's, so that a connection over TCP needs no second thread.
   */
  private static final class SharedLoops {
    @SuppressWarnings("deprecation") // Its successor is not in Netty 4.1, which older gRPC uses.
    static final EventLoopGroup GROUP =
        new io.netty.channel.nio.NioEventLoopGroup(
            Runtime.getRuntime().availableProcessors(),
            new DefaultThreadFactory("hotverbs-grpc", true));
  }
}
