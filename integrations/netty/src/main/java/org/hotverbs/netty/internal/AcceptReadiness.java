package org.hotverbs.netty.internal;

import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.nio.channels.ServerSocketChannel;
import java.util.List;

/** As {@link TcpReadiness}, for a server's socket. It accepts nothing itself. */
public final class AcceptReadiness extends NioServerSocketChannel {
  /** It runs {@code acceptable} once for each {@link #read()}, on its own loop. */
  public AcceptReadiness(ServerSocketChannel socket, Runnable acceptable) {
    super(socket);
    config().setAutoRead(false);
    pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelReadComplete(ChannelHandlerContext context) {
                stopWatching();
                acceptable.run();
              }
            });
  }

  public ChannelFuture registerBeside(EventLoop loop) {
    return isCompatible(loop) ? loop.register(this) : Loops.registerWithSpare(this);
  }

  @Override
  protected int doReadMessages(List<Object> unused) {
    return 0;
  }

  private void stopWatching() {
    clearReadPending();
  }
}
