package org.hotverbs.benchmarks.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps a number of messages on their way through an echo, and measures in slices of time. The
 * warm-up runs the same code, since a branch that is first taken later would undo the compiler's
 * work.
 */
abstract class EchoClient extends ChannelInboundHandlerAdapter {
  private static final long SLICE = Duration.ofMillis(500).toNanos();

  private static final long YOUNG_FROM = Duration.ofSeconds(2).toNanos();
  private static final long YOUNG_FOR = Duration.ofSeconds(3).toNanos();

  final CompletableFuture<Double> figure = new CompletableFuture<>();

  private final Warmup warmup = new Warmup();
  private final ByteBuf message;
  private final int inFlight;
  private final boolean young;
  private int slices;
  private int partial;
  private long sliceEnd;
  private long last;

  /**
   * A {@code young} one measures from the third second to the fifth, whatever the compiler does.
   */
  EchoClient(int size, int inFlight, boolean young) {
    this.young = young;
    message = Unpooled.directBuffer(size).writeZero(size);
    this.inFlight = inFlight;
  }

  /** Takes the time between two messages' returns. */
  abstract void sample(long nanos);

  /** Returns the figure for the samples so far, and forgets them. */
  abstract double takeResult();

  @Override
  public final void channelActive(ChannelHandlerContext context) {
    last = System.nanoTime();
    sliceEnd = last + (young ? YOUNG_FROM : SLICE);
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
      sample(now - last);
      last = now;
      if (now - sliceEnd >= 0) {
        endSlice(now);
      }
      if (!figure.isDone()) {
        send(context);
      }
    }
  }

  private void endSlice(long now) {
    double result = takeResult();
    if (young ? ++slices == 2 : warmup.isOver(now)) {
      figure.complete(result);
    }
    last = System.nanoTime();
    sliceEnd = last + (young ? YOUNG_FOR : SLICE);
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
