package org.hotverbs.benchmarks.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** What services do most: a first call, short connections, and calls with pauses between them. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Everyday {
  private static final int CALL_BYTES = 64;
  private static final long PAUSE_NANOS = 1_000_000;
  private static final long SHORT_NANOS = 1_000_000_000L;
  private static final int PACED_CALLS = 3_000;

  /** One connection to an echo, which makes one call at a time. */
  private final class Caller extends ChannelInboundHandlerAdapter {
    private final Semaphore answered = new Semaphore(0);
    private final Channel channel;

    Caller(InetSocketAddress server) {
      channel =
          new Bootstrap()
              .group(group)
              .channel(transport.client)
              .handler(this)
              .connect(server)
              .syncUninterruptibly()
              .channel();
    }

    void call(int bytes) {
      channel.writeAndFlush(channel.alloc().buffer(bytes).writeZero(bytes));
      answered.acquireUninterruptibly(bytes);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object read) {
      int bytes = ((ByteBuf) read).readableBytes();
      ((ByteBuf) read).release();
      answered.release(bytes);
    }
  }

  private final Transport transport;
  private final EventLoopGroup group;
  private @Nullable Caller paced;

  Everyday(Transport transport, EventLoopGroup group) {
    this.transport = transport;
    this.group = group;
  }

  /**
   * Returns the processor time of the Java threads in microseconds, which leaves the compiler out.
   */
  static double cpuMicros() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    return (double)
            LongStream.of(threads.getAllThreadIds())
                .map(threads::getThreadCpuTime)
                .filter(nanos -> nanos > 0)
                .sum()
        / 1e3;
  }

  /** Returns the milliseconds to connect, call and close. */
  double oneConnection(InetSocketAddress server) {
    long start = System.nanoTime();
    Caller caller = new Caller(server);
    caller.call(CALL_BYTES);
    caller.channel.close().syncUninterruptibly();
    return (double) (System.nanoTime() - start) / 1e6;
  }

  double connectionsPerSecond(InetSocketAddress server) {
    return Warmup.after(() -> connectionsInSlice(server));
  }

  private double connectionsInSlice(InetSocketAddress server) {
    long start = System.nanoTime();
    int count = 0;
    for (; System.nanoTime() - start < SHORT_NANOS; count++) {
      oneConnection(server);
    }
    return count * 1e9 / (double) (System.nanoTime() - start);
  }

  /**
   * Opens the connection for {@link #pacedMicros}, keeps it busy for some seconds, and warms it up.
   */
  double preparePaced(InetSocketAddress server, int busySeconds) {
    Caller caller = new Caller(server);
    paced = caller;
    for (long end = System.nanoTime() + busySeconds * 1_000_000_000L;
        System.nanoTime() - end < 0; ) {
      caller.call(64 << 10);
    }
    return pacedMicros();
  }

  /** Returns the p99 of round trips that are a millisecond apart. */
  double pacedMicros() {
    Caller caller = Objects.requireNonNull(paced);
    long[] trips = new long[PACED_CALLS];
    for (int i = 0; i < trips.length; i++) {
      LockSupport.parkNanos(PAUSE_NANOS);
      long start = System.nanoTime();
      caller.call(CALL_BYTES);
      trips[i] = System.nanoTime() - start;
    }
    Arrays.sort(trips);
    return (double) trips[trips.length * 99 / 100] / 1e3;
  }
}
