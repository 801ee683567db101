package org.hotverbs.netty;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.settle;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.Rdma;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@SuppressWarnings("FutureReturnValueIgnored")
class EventLoopTest {
  @RegisterExtension static final Rig RIG = new Rig();

  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private static long cpuNanos(EventLoop loop) {
    return done(loop.submit(THREADS::getCurrentThreadCpuTime)).getNow();
  }

  /** Keeps one message going back and forth, and counts its trips. */
  private static AtomicLong startPingPong(Rig.Pair pair) {
    return startPingPong(pair, 8);
  }

  private static AtomicLong startPingPong(Rig.Pair pair, int bytes) {
    AtomicLong trips = new AtomicLong();
    Rig.addFirst(pair.server().channel(), new Echo());
    pair.client()
        .channel()
        .pipeline()
        .addFirst(
            new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object message) {
                trips.incrementAndGet();
                context.writeAndFlush(message);
              }
            });
    pair.client().send(bytes(bytes));
    until(() -> trips.get() > 100);
    return trips;
  }

  @ParameterizedTest
  @EnumSource
  void theLoopSleepsWhenIdleAndWhenStalled(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    pair.assertCarries(100_000);
    pair.server().stopReading();
    pair.client().send(bytes(8 << 20));
    for (Peer end : List.of(pair.client(), pair.server())) {
      EventLoop loop = end.channel().eventLoop();
      until(
          () -> {
            long before = cpuNanos(loop);
            settle(end.channel());
            return cpuNanos(loop) - before < MILLISECONDS.toNanos(1);
          });
    }
    pair.server().send(bytes(10));
    assertArrayEquals(bytes(10), pair.client().take(10));
  }

  @ParameterizedTest
  @EnumSource
  void tasksAndTimersRunWhileTrafficFlows(LoopKind kind) throws Exception {
    Rig.Pair pair = RIG.pair(RIG.client(kind), RIG.server(kind));
    AtomicLong trips = startPingPong(pair);
    EventLoop loop = pair.client().channel().eventLoop();
    done(loop.submit(() -> {}));
    long then = done(loop.schedule(trips::get, 5, MILLISECONDS)).getNow();
    until(() -> trips.get() > then);
  }

  @Test
  void theLoopsOwnSocketsAreServedWhileTrafficFlows() throws Exception {
    EventLoopGroup group = RIG.group(LoopKind.NIO, 1);
    startPingPong(
        RIG.pair(
            RIG.client(group).channel(HotverbsSocketChannel.class),
            RIG.server(group).channel(HotverbsServerSocketChannel.class)));
    RIG.pair(
            RIG.client(group).channel(NioSocketChannel.class),
            RIG.server(group).channel(NioServerSocketChannel.class))
        .assertCarries(100_000);
  }

  @Test
  void theLoopDoesNotWaitForHotverbsToStart() throws Exception {
    DeviceManager real = RIG.manager();
    CompletableFuture<Void> entered = new CompletableFuture<>();
    CompletableFuture<Void> goOn = new CompletableFuture<>();
    Rdma slow =
        (Rdma)
            Proxy.newProxyInstance(
                Rdma.class.getClassLoader(),
                new Class<?>[] {Rdma.class},
                (proxy, method, arguments) -> {
                  if (!method.getName().equals("fabric")) {
                    entered.complete(null);
                    goOn.join();
                  }
                  return method.invoke(real, arguments);
                });
    Rig.Pair pair =
        RIG.pair(
            RIG.client(LoopKind.NIO).option(HotverbsChannelOption.FABRIC, Rig.AUTO),
            RIG.server(LoopKind.NIO).option(RDMA, slow));
    AtomicLong trips = startPingPong(pair, 1 << 20);
    try {
      entered.get();
      long then = trips.get();
      until(() -> trips.get() > then + 100);
    } finally {
      goOn.complete(null);
    }
    until(pair.client()::usesHotverbs);
  }

  @Test
  void aCloseDoesNotWaitForAPeerThatIsBusy() throws Exception {
    Rig.Pair pair = RIG.pair(Carrier.HOTVERBS_ON_NIO);
    CompletableFuture<Void> goOn = new CompletableFuture<>();
    CompletableFuture<Void> busy = new CompletableFuture<>();
    pair.server()
        .channel()
        .eventLoop()
        .execute(
            () -> {
              busy.complete(null);
              goOn.join();
            });
    try {
      busy.get();
      done(pair.client().send(bytes(100_000)));
      done(pair.client().channel().close());
      settle(pair.client().channel());
    } finally {
      goOn.complete(null);
    }
    assertArrayEquals(bytes(100_000), pair.server().take(100_000));
  }

  @ParameterizedTest
  @EnumSource
  void aChannelMovesToAnotherLoopAndOutlivesTheFirst(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Channel client = pair.client().channel();
    EventLoop first = client.eventLoop();
    pair.server().send(bytes(1 << 20));
    done(client.deregister());
    done(RIG.group(carrier.loops, 1).register(client));
    assertArrayEquals(bytes(1 << 20), pair.client().take(1 << 20));
    done(first.shutdownGracefully(0, 30, SECONDS));
    pair.assertCarries(1 << 20);
  }
}
