package org.hotverbs.benchmarks.netty;

import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.InetSocketAddress;
import org.hotverbs.grpc.HotverbsGrpc;
import org.hotverbs.netty.HotverbsServerSocketChannel;
import org.hotverbs.netty.HotverbsSocketChannel;

/** The transports that are compared, each with its own defaults. */
enum Transport {
  HOTVERBS(HotverbsSocketChannel.class, HotverbsServerSocketChannel.class),
  NIO(NioSocketChannel.class, NioServerSocketChannel.class),
  EPOLL(EpollSocketChannel.class, EpollServerSocketChannel.class);

  final Class<? extends SocketChannel> client;
  final Class<? extends ServerSocketChannel> server;

  Transport(Class<? extends SocketChannel> client, Class<? extends ServerSocketChannel> server) {
    this.client = client;
    this.server = server;
  }

  EventLoopGroup newGroup() {
    return new MultiThreadIoEventLoopGroup(
        this == EPOLL ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
  }

  NettyChannelBuilder configure(NettyChannelBuilder builder, EventLoopGroup group) {
    return this == HOTVERBS
        ? HotverbsGrpc.configure(builder)
        : builder.channelType(client, InetSocketAddress.class).eventLoopGroup(group);
  }

  NettyServerBuilder configure(NettyServerBuilder builder, EventLoopGroup group) {
    return this == HOTVERBS
        ? HotverbsGrpc.configure(builder)
        : builder.channelType(server).bossEventLoopGroup(group).workerEventLoopGroup(group);
  }
}
