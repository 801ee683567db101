package org.hotverbs.netty;

import static org.hotverbs.netty.Rig.until;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.SocketChannel;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.hotverbs.channel.ChannelStatus;

/** One end of a connection, which records all that reaches the end of its pipeline. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Peer extends SimpleChannelInboundHandler<ByteBuf> {
  final List<Object> events = new CopyOnWriteArrayList<>();
  final List<Throwable> failures = new CopyOnWriteArrayList<>();
  final List<Boolean> writability = new CopyOnWriteArrayList<>();

  private final ByteArrayOutputStream received = new ByteArrayOutputStream();
  private volatile SocketChannel channel;

  SocketChannel channel() {
    return channel;
  }

  boolean usesHotverbs() {
    return ((HotverbsSocketChannel) channel).device().isPresent();
  }

  ChannelStatus status() {
    return ((HotverbsSocketChannel) channel).status().orElseThrow();
  }

  ChannelFuture send(byte[] bytes) {
    return channel.writeAndFlush(channel.alloc().buffer(bytes.length).writeBytes(bytes));
  }

  int waiting() {
    return received.size();
  }

  /** Waits for so many bytes, and returns all that have come. */
  byte[] take(int count) {
    if (received.size() < count) {
      until(() -> received.size() >= count || !failures.isEmpty());
    }
    if (received.size() < count) {
      throw new AssertionError("failed after " + received.size() + " bytes", failures.get(0));
    }
    synchronized (received) {
      byte[] bytes = received.toByteArray();
      received.reset();
      return bytes;
    }
  }

  /** Turns auto-read off, and waits until the loop has withdrawn its request. */
  void stopReading() {
    Rig.done(channel.eventLoop().submit(() -> channel.config().setAutoRead(false)));
  }

  void awaitClosed() {
    until(() -> channel.closeFuture().isDone());
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    channel = (SocketChannel) context.channel();
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
    received.writeBytes(ByteBufUtil.getBytes(bytes));
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    writability.add(context.channel().isWritable());
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    events.add(event);
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    failures.add(cause);
  }
}
