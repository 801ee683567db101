package org.hotverbs.netty.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An NIO channel that moves no bytes, and only says when its socket is ready. That is the one way
 * to use a loop's selector in both Netty 4.1 and 4.2. Loops of other kinds share one NIO thread for
 * it.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class TcpReadiness extends NioSocketChannel {
  private static @Nullable EventLoopGroup spare;
  private static int spareUsers;

  private volatile Runnable readable = () -> {};
  private boolean awaitsRoom;

  TcpReadiness(SocketChannel socket) {
    super(socket);
    config().setAutoRead(false).setRecvByteBufAllocator(new FixedRecvByteBufAllocator(1));
    pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelReadComplete(ChannelHandlerContext context) {
                stopWatchingReads();
                readable.run();
              }
            });
  }

  ChannelFuture registerBeside(EventLoop loop) {
    if (isCompatible(loop)) {
      return loop.register(this);
    }
    EventLoopGroup group = acquireSpare();
    ChannelFuture registered = group.register(this);
    closeFuture().addListener(closed -> releaseSpare(group));
    return registered;
  }

  void whenReadable(Runnable task) {
    readable = task;
  }

  /** Returns a future that succeeds when the socket has room. */
  ChannelFuture awaitRoom() {
    return writeAndFlush(Unpooled.EMPTY_BUFFER);
  }

  @Override
  protected int doReadBytes(ByteBuf unused) {
    return 0;
  }

  /** Netty calls this at the flush, and again when the socket is ready. */
  @Override
  protected void doWrite(ChannelOutboundBuffer marks) {
    awaitsRoom = !awaitsRoom;
    if (awaitsRoom) {
      setOpWrite();
      return;
    }
    clearOpWrite();
    // A listener may ask again, and Netty drops a flush that comes from within this method.
    int count = marks.size();
    // NIO's own eventLoop() has another return type in each line of Netty.
    pipeline()
        .channel()
        .eventLoop()
        .execute(
            () -> {
              for (int i = 0; i < count; i++) {
                marks.remove();
              }
            });
  }

  private void stopWatchingReads() {
    clearReadPending();
  }

  private static synchronized EventLoopGroup acquireSpare() {
    if (spare == null) {
      spare = new NioEventLoopGroup(1, new DefaultThreadFactory("hotverbs-netty-tcp", true));
    }
    spareUsers++;
    return spare;
  }

  private static synchronized void releaseSpare(EventLoopGroup group) {
    if (--spareUsers == 0) {
      spare = null;
      group.shutdownGracefully(100, 1000, TimeUnit.MILLISECONDS);
    }
  }
}
