package org.hotverbs.itest.agent;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.hotverbs.netty.HotverbsServerSocketChannel;
import org.hotverbs.netty.HotverbsSocketChannel;

/** An echo on Hotverbs' own Netty transport, which talks to {@link SocketProgram}. */
@SuppressWarnings({"deprecation", "FutureReturnValueIgnored"})
final class NettyProgram implements Program {
  @ChannelHandler.Sharable
  private static final class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      context.writeAndFlush(bytes);
    }
  }

  @Override
  public void serve(int port) throws InterruptedException {
    new ServerBootstrap()
        .group(new NioEventLoopGroup(1))
        .channel(HotverbsServerSocketChannel.class)
        .childHandler(new Echo())
        .bind(HOST, port)
        .sync();
  }

  @Override
  public Callable<?> connect(int port) throws InterruptedException {
    BlockingQueue<Byte> echoes = new LinkedBlockingQueue<>();
    var reader =
        new SimpleChannelInboundHandler<ByteBuf>() {
          @Override
          protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
            bytes.forEachByte(echoes::add);
          }
        };
    Channel channel =
        new Bootstrap()
            .group(new NioEventLoopGroup(1))
            .channel(HotverbsSocketChannel.class)
            .handler(reader)
            .connect(HOST, port)
            .sync()
            .channel();
    AtomicInteger next = new AtomicInteger();
    return () -> {
      channel.writeAndFlush(channel.alloc().buffer().writeByte(next.incrementAndGet()));
      return Program.expect((byte) next.get(), echoes.take());
    };
  }
}
