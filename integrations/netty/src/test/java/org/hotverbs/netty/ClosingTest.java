package org.hotverbs.netty;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.HotverbsChannelOption.SILENCE_TIMEOUT_MILLIS;
import static org.hotverbs.netty.Rig.assertMentions;
import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.failure;
import static org.hotverbs.netty.Rig.settle;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import io.netty.channel.socket.ChannelOutputShutdownEvent;
import java.io.IOException;
import java.net.ConnectException;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.Domain;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@SuppressWarnings("FutureReturnValueIgnored")
class ClosingTest {
  @RegisterExtension static final Rig RIG = new Rig();

  @ParameterizedTest
  @EnumSource
  void whatWasWrittenArrivesAfterTheClose(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    pair.server().stopReading();
    done(pair.client().send(bytes(50_000)));
    done(pair.client().channel().close());
    settle(pair.server().channel());
    assertTrue(pair.server().channel().isActive());

    pair.server().channel().config().setAutoRead(true);
    pair.server().awaitClosed();
    assertArrayEquals(bytes(50_000), pair.server().take(50_000));
    assertEquals(List.of(), pair.server().failures);
  }

  @ParameterizedTest
  @EnumSource(names = {"HOTVERBS_ON_NIO", "HOTVERBS_ON_EPOLL"})
  void aReaderThatAcknowledgesEachBufferGetsAllThatCameBeforeTheClose(Carrier carrier)
      throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Peer client = pair.client();
    client.stopReading();
    done(pair.server().send(bytes(100_000)));
    done(pair.server().channel().close());
    Rig.addFirst(
        client.channel(),
        new ChannelInboundHandlerAdapter() {
          @Override
          public void channelRead(ChannelHandlerContext context, Object message) {
            client.send(bytes(9));
            context.fireChannelRead(message);
          }
        });

    client.channel().config().setAutoRead(true);

    assertArrayEquals(bytes(100_000), client.take(100_000));
  }

  @ParameterizedTest
  @EnumSource
  void aHalfClosedChannelStillGetsItsAnswer(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Peer client = pair.client();
    Peer server = pair.server();
    server.channel().config().setAllowHalfClosure(true);
    done(client.send(bytes(400_000)));
    done(client.channel().shutdownOutput());
    until(() -> server.events.size() == 2);
    assertEquals(
        List.of(ChannelInputShutdownEvent.INSTANCE, ChannelInputShutdownReadComplete.INSTANCE),
        server.events);
    assertEquals(400_000, server.waiting());
    assertTrue(server.channel().isInputShutdown() && client.channel().isOutputShutdown());
    assertFalse(server.channel().isOutputShutdown() || client.channel().isInputShutdown());
    assertInstanceOf(IOException.class, failure(client.send(bytes(1))));

    server.send(bytes(500_000)).addListener(ChannelFutureListener.CLOSE);
    assertArrayEquals(bytes(500_000), client.take(500_000));
    client.awaitClosed();
    assertEquals(List.of(ChannelOutputShutdownEvent.INSTANCE), client.events);
    assertEquals(List.of(), client.failures);
  }

  @ParameterizedTest
  @EnumSource
  void withoutHalfClosureTheEndOfInputCloses(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    done(pair.client().channel().shutdownOutput());
    pair.server().awaitClosed();
    pair.client().awaitClosed();
    assertEquals(List.of(), pair.server().failures);
    assertEquals(List.of(), pair.client().failures);
  }

  @ParameterizedTest
  @EnumSource
  void aResetIsAnIoExceptionAtThePeer(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    pair.client().channel().config().setSoLinger(0);
    done(pair.client().channel().close());
    pair.server().awaitClosed();
    Throwable failure = assertInstanceOf(IOException.class, pair.server().failures.get(0));
    assertMentions("onnection reset", failure);
  }

  @ParameterizedTest
  @EnumSource
  void aWriteThatWaitsFailsWhenThePeerCloses(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    pair.server().stopReading();
    pair.client().stopReading();
    ChannelFuture written = pair.client().send(bytes(16 << 20));
    settle(pair.client().channel());
    done(pair.server().channel().close());
    // Frameworks know a lost peer by the kernel's words.
    String words = assertInstanceOf(IOException.class, failure(written)).getMessage();
    assertTrue(words.matches(".*(Broken pipe|Connection reset).*"), words);
    pair.client().awaitClosed();
  }

  @Test
  void twoEndsThatCloseWithUnreadBytesBothLetGo() throws Exception {
    DeviceManager manager = RIG.manager();
    Channel server =
        bind(
            RIG.server(LoopKind.NIO).option(RDMA, manager).option(SILENCE_TIMEOUT_MILLIS, 100_000));
    // With this limit, a close that waits for the peer to read would outlast the test.
    Rig.Pair pair =
        RIG.pair(
            RIG.client(LoopKind.NIO).option(RDMA, manager).option(SILENCE_TIMEOUT_MILLIS, 100_000),
            server.localAddress());
    warmUp(pair);
    List<Peer> both = List.of(pair.client(), pair.server());
    both.forEach(Peer::stopReading);
    List<ChannelFuture> writes = both.stream().map(end -> end.send(bytes(2 << 20))).toList();
    both.forEach(end -> settle(end.channel()));
    both.forEach(end -> end.channel().close());
    writes.forEach(write -> until(write::isDone));
    server.close();
    until(() -> Domain.channels().isEmpty());
  }

  @Test
  void aSlowReaderGetsAllThoughTheCloseOutlastsTheSilenceTimeout() throws Exception {
    Rig.Pair pair =
        RIG.pair(
            RIG.client(LoopKind.NIO).option(SILENCE_TIMEOUT_MILLIS, 2000),
            RIG.server(LoopKind.NIO));
    warmUp(pair);
    Channel reader = pair.server().channel();
    pair.server().stopReading();
    pair.client().send(bytes(1 << 20)).addListener(ChannelFutureListener.CLOSE);
    var pace = reader.eventLoop().scheduleAtFixedRate(reader::read, 400, 400, MILLISECONDS);
    until(() -> pair.server().waiting() >= 512 << 10 || !reader.isOpen());
    pace.cancel(false);
    reader.config().setAutoRead(true);
    pair.server().awaitClosed();
    assertEquals(List.of(), pair.server().failures);
    assertArrayEquals(bytes(1 << 20), pair.server().take(1 << 20));
  }

  /** A connection's first writes go as small messages, and later ones as large ones. */
  private static void warmUp(Rig.Pair pair) {
    for (int i = 0; i < 5; i++) {
      pair.assertCarries(1 << 20);
    }
  }

  @Test
  void aPeerThatIsKilledIsAnIoExceptionLongBeforeTheSilenceTimeout() throws Exception {
    Peer client;
    try (ServerProcess server = new ServerProcess()) {
      client =
          Rig.connect(
              RIG.client(LoopKind.NIO).option(SILENCE_TIMEOUT_MILLIS, 100_000), server.address);
      client.send(bytes(10));
      assertArrayEquals(bytes(10), client.take(10));
    }
    client.awaitClosed();
    assertMentions("Connection reset", assertInstanceOf(IOException.class, client.failures.get(0)));
  }

  @Test
  void closingTheManagerLeavesItsConnectionsOnTcp() throws Exception {
    DeviceManager manager = RIG.manager();
    Rig.Pair pair =
        RIG.pair(RIG.client(LoopKind.NIO).option(RDMA, manager), RIG.server(LoopKind.NIO));
    pair.server().stopReading();
    done(pair.client().send(bytes(100_000)));
    manager.close();
    pair.server().channel().config().setAutoRead(true);
    assertArrayEquals(bytes(100_000), pair.server().take(100_000));
    pair.assertCarries(100_000);
    assertFalse(pair.client().usesHotverbs());
  }

  @ParameterizedTest
  @EnumSource
  void aLoopThatShutsDownClosesItsChannels(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Channel child = pair.server().channel();
    done(pair.server().send(bytes(1000)));
    done(child.eventLoop().shutdownGracefully(0, 30, SECONDS));
    assertFalse(child.isOpen() || child.parent().isOpen());
    pair.client().awaitClosed();
    assertArrayEquals(bytes(1000), pair.client().take(1000));
    assertEquals(List.of(), pair.client().failures);
  }

  @Test
  void aServerThatIsClosedJustBeforeItsLoopHasFreedItsPortAndToldItsHandlers() throws Exception {
    for (int i = 0; i < 10; i++) {
      CompletableFuture<Void> inactive = new CompletableFuture<>();
      Channel server =
          bind(
              RIG.server(LoopKind.NIO)
                  .handler(
                      new ChannelInboundHandlerAdapter() {
                        @Override
                        public void channelInactive(ChannelHandlerContext context) {
                          inactive.complete(null);
                        }
                      }));
      ChannelFuture closed = server.close();
      if (i % 2 == 0) {
        done(closed);
      }
      done(server.eventLoop().shutdownGracefully(0, 30, SECONDS));
      done(closed);
      assertTrue(inactive.isDone());
      try (ServerSocket next = new ServerSocket()) {
        next.bind(server.localAddress());
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aServerRestartsOnItsPortWhileOldConnectionsLiveOn(LoopKind kind) throws Exception {
    ServerBootstrap bootstrap = RIG.server(kind);
    Bootstrap client = RIG.client(kind);
    Channel server = bind(bootstrap);
    SocketAddress address = server.localAddress();
    List<Rig.Pair> pairs = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      pairs.add(RIG.pair(client, address));
      done(server.close());
      // As on NIO, the port is free once the loop has been to its selector.
      settle(server);
      assertInstanceOf(ConnectException.class, failure(client.connect(address)));
      server = done(bootstrap.bind(address)).channel();
    }
    pairs.forEach(pair -> pair.assertCarries(100_000));
  }
}
