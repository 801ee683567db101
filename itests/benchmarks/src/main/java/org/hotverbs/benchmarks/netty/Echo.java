package org.hotverbs.benchmarks.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import java.net.InetSocketAddress;

/** Starts the two ends of an echo. */
record Echo(Transport transport, EventLoopGroup group) {
  /** Returns the port. */
  int serve(InetSocketAddress address) {
    Channel server =
        new ServerBootstrap()
            .group(group)
            .channel(transport.server)
            .childHandler(new Reflector())
            .bind(address)
            .syncUninterruptibly()
            .channel();
    return ((InetSocketAddress) server.localAddress()).getPort();
  }

  /** Returns the client's figure. */
  double run(InetSocketAddress server, EchoClient client) {
    Channel channel =
        new Bootstrap()
            .group(group)
            .channel(transport.client)
            .handler(client)
            .connect(server)
            .syncUninterruptibly()
            .channel();
    try {
      return client.figure.join();
    } finally {
      channel.close().syncUninterruptibly();
    }
  }

  @ChannelHandler.Sharable
  private static final class Reflector extends ChannelInboundHandlerAdapter {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A void promise reports to exceptionCaught.
    public void channelRead(ChannelHandlerContext context, Object message) {
      context.write(message, context.voidPromise());
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
      context.flush();
    }
  }
}
