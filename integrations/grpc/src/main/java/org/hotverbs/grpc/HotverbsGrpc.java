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

  public static NettyChannelBuilder configure(NettyChannelBuilder builder) {
    return builder
        .channelType(HotverbsSocketChannel.class, InetSocketAddress.class)
        .eventLoopGroup(SharedLoops.GROUP);
  }

  public static NettyServerBuilder configure(NettyServerBuilder builder) {
    return builder
        .channelType(HotverbsServerSocketChannel.class)
        .bossEventLoopGroup(SharedLoops.GROUP)
        .workerEventLoopGroup(SharedLoops.GROUP);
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
