package org.hotverbs.netty.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.EventLoop;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.Closeable;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * An NIO channel that moves no bytes, and only says when its socket is ready. That is the one way
 * to use a loop's selector in both Netty 4.1 and 4.2.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class TcpReadiness extends NioSocketChannel {
  private static final RecvByteBufAllocator NO_BUFFERS = new FixedRecvByteBufAllocator(1);

  private volatile @Nullable Closeable stream;
  private volatile Runnable readable = () -> {};
  private volatile boolean closed;
  private boolean awaitsRoom;

  public TcpReadiness(SocketChannel socket) {
    super(socket);
    config().setAutoRead(false).setRecvByteBufAllocator(NO_BUFFERS);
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

  public ChannelFuture registerBeside(EventLoop loop) {
    return isCompatible(loop) ? loop.register(this) : Loops.registerWithSpare(this);
  }

  /** Names the task to run once for each {@link #read()}, on this channel's own loop. */
  public void whenReadable(Runnable task) {
    readable = task;
  }

  /** Leaves the socket's close to its stream. */
  public void closeThrough(Closeable owner) {
    stream = owner;
  }

  /** Returns a future that succeeds when the socket has room. */
  public ChannelFuture awaitRoom() {
    return writeAndFlush(Unpooled.EMPTY_BUFFER);
  }

  /** The stream may keep the socket open for a while, to send what it owes. */
  @Override
  public boolean isOpen() {
    return !closed && super.isOpen();
  }

  @Override
  public boolean isActive() {
    return !closed && super.isActive();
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

  @Override
  protected void doClose() throws Exception {
    closed = true;
    Closeable owner = stream;
    if (owner == null) {
      super.doClose();
    } else {
      owner.close();
    }
  }

  private void stopWatchingReads() {
    clearReadPending();
  }
}
