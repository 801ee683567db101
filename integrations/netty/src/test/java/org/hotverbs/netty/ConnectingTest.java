package org.hotverbs.netty;

import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.HotverbsChannelOption.TCP_FALLBACK;
import static org.hotverbs.netty.Rig.assertMentions;
import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.connect;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.failure;
import static org.hotverbs.netty.Rig.settle;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ConnectTimeoutException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NotYetConnectedException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Domain;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class ConnectingTest {
  @RegisterExtension static final Rig RIG = new Rig();

  private static ServerSocket silentServer() throws IOException {
    return new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  }

  private static void assertHungUp(Socket socket) throws IOException {
    socket.setSoTimeout(30_000);
    assertTrue(socket.getInputStream().readAllBytes().length < 200);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPortWithNoServerRefuses(boolean fallback) {
    Channel gone = bind(RIG.server(LoopKind.NIO));
    done(gone.close());
    settle(gone); // As on NIO, the port is free once the loop has been to its selector.
    long fallbacks = HotverbsTransport.tcpFallbacks();
    ChannelFuture attempt =
        RIG.client(LoopKind.NIO).option(TCP_FALLBACK, fallback).connect(gone.localAddress());
    Throwable failure = assertInstanceOf(ConnectException.class, failure(attempt));
    assertFalse(failure instanceof ConnectTimeoutException);

    done(attempt.channel().closeFuture());
    assertEquals(fallbacks, HotverbsTransport.tcpFallbacks());
  }

  @ParameterizedTest
  @EnumSource
  void anAttemptThatDemandsHotverbsTimesOut(LoopKind kind) throws Exception {
    try (ServerSocket silent = silentServer()) {
      ChannelFuture attempt =
          RIG.client(kind)
              .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 100)
              .option(TCP_FALLBACK, false)
              .connect(silent.getLocalSocketAddress());
      assertMentions("no greeting", assertInstanceOf(ConnectException.class, failure(attempt)));
      done(attempt.channel().closeFuture());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void cancellingOrClosingEndsAnAttempt(boolean cancel) throws Exception {
    try (ServerSocket silent = silentServer()) {
      ChannelFuture attempt =
          RIG.client(LoopKind.NIO)
              .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0)
              .option(TCP_FALLBACK, false)
              .connect(silent.getLocalSocketAddress());
      try (Socket dialled = silent.accept()) {
        // The loop is free while the attempt waits.
        settle(attempt.channel());
        if (cancel) {
          assertTrue(attempt.cancel(false));
        } else {
          attempt.channel().close();
          assertInstanceOf(ClosedChannelException.class, failure(attempt));
        }
        done(attempt.channel().closeFuture());
        assertHungUp(dialled);
      }
    }
  }

  @Test
  void attemptsThatAreCancelledAtAnyMomentLeaveNothing() {
    DeviceManager manager = RIG.manager();
    List<Channel> children = new CopyOnWriteArrayList<>();
    Channel server =
        bind(
            RIG.server(LoopKind.NIO)
                .option(RDMA, manager)
                .handler(
                    new ChannelInboundHandlerAdapter() {
                      @Override
                      public void channelRead(ChannelHandlerContext context, Object child) {
                        children.add((Channel) child);
                        context.fireChannelRead(child);
                      }
                    }));
    Bootstrap client = RIG.client(LoopKind.NIO).option(RDMA, manager);
    done(connect(client, server.localAddress()).channel().close());
    for (int micros = 0; micros < 5000; micros += 100) {
      ChannelFuture attempt = client.connect(server.localAddress());
      attempt.awaitUninterruptibly(micros, TimeUnit.MICROSECONDS);
      if (!attempt.cancel(false)) {
        attempt.channel().close();
      }
    }
    until(() -> children.stream().allMatch(child -> child.closeFuture().isDone()));
    server.close();
    until(() -> Domain.channels().isEmpty());
  }

  @Test
  void bothEndsKnowTheAddresses() throws Exception {
    InetSocketAddress from = new InetSocketAddress("127.0.0.2", 0);
    Channel server = bind(RIG.server(LoopKind.NIO));
    Rig.Pair pair = RIG.pair(RIG.client(LoopKind.NIO).localAddress(from), server.localAddress());
    assertEquals(from.getAddress(), pair.client().channel().localAddress().getAddress());
    assertEquals(pair.client().channel().localAddress(), pair.server().channel().remoteAddress());
    assertEquals(server.localAddress(), pair.client().channel().remoteAddress());
    assertEquals(server.localAddress(), pair.server().channel().localAddress());
    assertSame(server, pair.server().channel().parent());
  }

  @Test
  void aPortThatIsTakenCannotBeBound() {
    ServerBootstrap server = RIG.server(LoopKind.NIO);
    Throwable failure = failure(server.bind(bind(server).localAddress()));
    assertInstanceOf(BindException.class, failure);
  }

  @Test
  void callsOutOfOrderFailAsOnASocket() throws Exception {
    Bootstrap client = RIG.client(LoopKind.NIO);
    HotverbsSocketChannel idle = (HotverbsSocketChannel) done(client.register()).channel();
    assertInstanceOf(
        NotYetConnectedException.class, failure(idle.writeAndFlush(idle.alloc().buffer(1))));
    assertInstanceOf(NotYetConnectedException.class, failure(idle.shutdownOutput()));

    Rig.Pair pair = RIG.pair(client, RIG.server(LoopKind.NIO));
    Channel connected = pair.client().channel();
    assertInstanceOf(
        AlreadyConnectedException.class, failure(connected.connect(connected.remoteAddress())));
    done(connected.close());
    assertInstanceOf(ClosedChannelException.class, failure(pair.client().send(bytes(1))));
  }

  @Test
  void aClientWhoseManagerIsClosedStaysOnTcpAndSaysWhy() throws Exception {
    DeviceManager closed = RIG.manager();
    closed.close();
    Rig.Pair pair =
        RIG.pair(RIG.client(LoopKind.NIO).option(RDMA, closed), RIG.server(LoopKind.NIO));
    until(() -> pair.client().status().reason().contains("closed"));
    pair.assertCarries(100_000);
  }

  @Test
  void aClientIsBoundAtOnce() {
    Channel client = done(RIG.client(LoopKind.NIO).bind(Rig.ANY_PORT)).channel();
    assertNotEquals(0, ((InetSocketAddress) client.localAddress()).getPort());
  }
}
