package org.hotverbs.netty.internal;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Brings events to an event loop, and sockets to a selector. */
public final class Loops {
  private static @Nullable EventLoopGroup spare;
  private static int spareUsers;

  private Loops() {}

  /**
   * Runs an event on a loop, at once if this is its thread. Returns false if the loop has ended.
   */
  public static boolean run(EventLoop loop, Runnable event) {
    if (loop.inEventLoop()) {
      event.run();
      return true;
    }
    try {
      loop.execute(event);
      return true;
    } catch (RejectedExecutionException e) {
      if (!loop.isShutdown()) {
        throw e;
      }
      return false;
    }
  }

  /** Returns what a future failed with, without the wrapper that its dependents see. */
  public static Throwable cause(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure instanceof CompletionException && cause != null ? cause : failure;
  }

  /** Registers an NIO channel with the one thread that selects for loops of other kinds. */
  @SuppressWarnings("FutureReturnValueIgnored")
  static ChannelFuture registerWithSpare(Channel channel) {
    EventLoopGroup group = acquireSpare();
    channel
        .pipeline()
        .addLast(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelUnregistered(ChannelHandlerContext context) {
                releaseSpare(group);
              }
            });
    return group
        .register(channel)
        .addListener(
            registered -> {
              if (!registered.isSuccess()) {
                releaseSpare(group);
              }
            });
  }

  @SuppressWarnings("deprecation") // Its successor is not in Netty 4.1.
  private static synchronized EventLoopGroup acquireSpare() {
    if (spare == null) {
      spare = new NioEventLoopGroup(1, new DefaultThreadFactory("hotverbs-netty-tcp", true));
    }
    spareUsers++;
    return spare;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private static synchronized void releaseSpare(EventLoopGroup group) {
    if (--spareUsers == 0) {
      spare = null;
      group.shutdownGracefully(100, 1000, TimeUnit.MILLISECONDS);
    }
  }
}
