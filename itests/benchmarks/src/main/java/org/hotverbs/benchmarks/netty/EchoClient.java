package org.hotverbs.benchmarks.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Keeps a number of messages on their way through an echo, warms up, and then measures. */
abstract class EchoClient extends ChannelInboundHandlerAdapter {
  private static final long WARMUP = Duration.ofSeconds(2).toNanos();
  private static final long MEASURED = Duration.ofSeconds(1).toNanos();

  final CompletableFuture<Double> figure = new CompletableFuture<>();

  private final ByteBuf message;
  private final int inFlight;
  private int partial;
  private long start;
  private long last;

  EchoClient(int size, int inFlight) {
    message = Unpooled.directBuffer(size).writeZero(size);
    this.inFlight = inFlight;
  }

  /** Takes the time between two messages' returns. */
  abstract void sample(long nanos);

  abstract double result();

  @Override
  public final void channelActive(ChannelHandlerContext context) {
    last = System.nanoTime();
    start = last + WARMUP;
    for (int i = 0; i < inFlight; i++) {
      send(context);
    }
    context.flush();
  }

  @Override
  public final void channelRead(ChannelHandlerContext context, Object read) {
    ByteBuf bytes = (ByteBuf) read;
    partial += bytes.readableBytes();
    bytes.release();
    for (; partial >= message.capacity(); partial -= message.capacity()) {
      long now = System.nanoTime();
      if (now - start >= 0) {
        sample(now - last);
      }
      last = now;
      if (now - start < MEASURED) {
        send(context);
      } else if (!figure.isDone()) {
        figure.complete(result());
      }
    }
  }

  @Override
  public final void channelReadComplete(ChannelHandlerContext context) {
    context.flush();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A void promise reports to exceptionCaught.
  private void send(ChannelHandlerContext context) {
    context.write(message.retainedDuplicate(), context.voidPromise());
  }

  @Override
  public final void channelInactive(ChannelHandlerContext context) {
    figure.completeExceptionally(new ClosedChannelException());
  }

  @Override
  public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    figure.completeExceptionally(cause);
  }
}
