package org.hotverbs.netty;

import static org.hotverbs.netty.HotverbsChannelOption.FABRIC;
import static org.hotverbs.netty.HotverbsChannelOption.GREETING_TIMEOUT_MILLIS;
import static org.hotverbs.netty.HotverbsChannelOption.SECRET;
import static org.hotverbs.netty.HotverbsChannelOption.TCP_FALLBACK;
import static org.hotverbs.netty.Rig.assertMentions;
import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.connect;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.failure;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.TcpCause;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With default settings the peer may be any TCP program, in either role. */
@SuppressWarnings("FutureReturnValueIgnored")
class AnyPeerTest {
  @RegisterExtension static final Rig RIG = new Rig();

  private static Bootstrap ourClient() {
    return RIG.client(LoopKind.NIO).option(FABRIC, Rig.AUTO);
  }

  private static Bootstrap plainClient() {
    return RIG.client(RIG.group(LoopKind.NIO, 1)).channel(NioSocketChannel.class);
  }

  private static ServerBootstrap plainServer() {
    return RIG.server(RIG.group(LoopKind.NIO, 1)).channel(NioServerSocketChannel.class);
  }

  private static void keepBusy(Rig.Pair pair, BooleanSupplier done) {
    until(
        () -> {
          pair.assertCarries(1 << 20);
          return done.getAsBoolean();
        });
  }

  @Test
  void aPlainServerGetsOnlyTheApplicationsBytesAndOneStrayConnection() throws Exception {
    AtomicInteger accepts = new AtomicInteger();
    Channel server =
        bind(
            plainServer()
                .handler(
                    new ChannelInboundHandlerAdapter() {
                      @Override
                      public void channelRead(ChannelHandlerContext context, Object child) {
                        accepts.incrementAndGet();
                        context.fireChannelRead(child);
                      }
                    }));
    Bootstrap client = ourClient().option(GREETING_TIMEOUT_MILLIS, 100);
    long before = HotverbsTransport.tcpFallbacks();
    List<Rig.Pair> pairs =
        List.of(RIG.pair(client, server.localAddress()), RIG.pair(client, server.localAddress()));

    for (Rig.Pair pair : pairs) {
      keepBusy(pair, () -> pair.client().status().tcpCause() == TcpCause.PLAIN_PEER);
    }

    assertEquals(3, accepts.get());
    assertEquals(before + 2, HotverbsTransport.tcpFallbacks());
  }

  @Test
  void aPlainClientIsServedAlsoIfTheServerSpeaksFirst() throws Exception {
    long before = HotverbsTransport.tcpClients();
    Peer client = connect(plainClient(), bind(RIG.server(LoopKind.NIO)).localAddress());
    Peer server = RIG.accepted();
    server.send(bytes(5));
    assertArrayEquals(bytes(5), client.take(5));
    new Rig.Pair(client, server).assertCarries(1 << 20);
    assertEquals(before + 1, HotverbsTransport.tcpClients());
  }

  @Test
  void aConnectionMovesOnceItIsBusyAndComesBackWhenItThinsOut() throws Exception {
    Rig.Pair pair = RIG.pair(ourClient(), RIG.server(LoopKind.NIO));
    assertEquals(TcpCause.QUIET, pair.client().status().tcpCause());
    for (int round = 0; round < 2; round++) {
      keepBusy(pair, () -> pair.client().usesHotverbs() && pair.server().usesHotverbs());
      assertEquals("shm", pair.server().status().wire());
      assertEquals(2, Domain.channels().size());
      until(() -> !pair.client().usesHotverbs() && !pair.server().usesHotverbs());
      assertEquals(TcpCause.QUIET, pair.client().status().tcpCause());
      pair.assertCarries(10);
    }
    assertEquals(0, pair.client().status().failovers());
  }

  @Test
  void aServerThatSaysNeverKeepsItsClientsOnTcp() throws Exception {
    Rig.Pair pair =
        RIG.pair(RIG.client(LoopKind.NIO), RIG.server(LoopKind.NIO).option(FABRIC, Rig.NEVER));
    until(() -> pair.client().status().reason().endsWith("never at the server"));
    pair.assertCarries(1 << 20);
  }

  @Test
  void nothingGoesAroundAProxy() throws Exception {
    SocketAddress server = bind(RIG.server(LoopKind.NIO)).localAddress();
    AtomicLong relayed = new AtomicLong();
    EventLoopGroup loop = RIG.group(LoopKind.NIO, 1);
    Channel proxy =
        bind(
            RIG.server(loop)
                .channel(NioServerSocketChannel.class)
                .childOption(ChannelOption.AUTO_READ, false)
                .childHandler(
                    Rig.initializer(
                        near -> {
                          ChannelFuture far =
                              RIG.client(loop)
                                  .channel(NioSocketChannel.class)
                                  .handler(relay(near, relayed))
                                  .connect(server);
                          near.pipeline().addLast(relay(far.channel(), relayed));
                          far.addListener(connected -> near.config().setAutoRead(true));
                        })));
    Rig.Pair pair = RIG.pair(RIG.client(LoopKind.NIO), proxy.localAddress());

    pair.assertCarries(1 << 20);

    until(() -> pair.client().status().tcpCause() == TcpCause.PROXY);
    assertTrue(relayed.get() > 2 << 20);
  }

  private static ChannelInboundHandlerAdapter relay(Channel to, AtomicLong relayed) {
    return new ChannelInboundHandlerAdapter() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object bytes) {
        relayed.addAndGet(((io.netty.buffer.ByteBuf) bytes).readableBytes());
        to.writeAndFlush(bytes);
      }
    };
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anEndThatDemandsHotverbsTakesOneWithDefaultsThatSpeaksFirst(boolean clientDemands)
      throws Exception {
    ServerBootstrap server = RIG.server(LoopKind.NIO).option(TCP_FALLBACK, clientDemands);
    ChannelFuture attempt =
        ourClient()
            .option(TCP_FALLBACK, !clientDemands)
            .option(ChannelOption.AUTO_READ, false)
            .connect(bind(server.childOption(ChannelOption.AUTO_READ, false)).localAddress());
    Peer lenient = clientDemands ? RIG.accepted() : Rig.connected(attempt);
    done(lenient.send(bytes(1000)));
    lenient.channel().config().setAutoRead(true);

    Peer demanding = clientDemands ? Rig.connected(attempt) : RIG.accepted();
    demanding.channel().config().setAutoRead(true);

    assertArrayEquals(bytes(1000), demanding.take(1000));
    new Rig.Pair(lenient, demanding).assertCarries(100_000);
  }

  @Test
  void anEndThatDemandsHotverbsRefusesAPlainPeerAndAnEcho() {
    Channel echo = bind(plainServer().childHandler(new Echo()));
    assertMentions(
        "not Hotverbs",
        failure(
            ourClient()
                .option(TCP_FALLBACK, false)
                .option(GREETING_TIMEOUT_MILLIS, 100)
                .connect(echo.localAddress())));

    Channel server =
        bind(
            RIG.server(LoopKind.NIO)
                .option(TCP_FALLBACK, false)
                .option(GREETING_TIMEOUT_MILLIS, 100));
    Peer plain = connect(plainClient(), server.localAddress());
    plain.send(bytes(100));
    plain.awaitClosed();
    assertEquals(List.of(), Domain.channels());
  }

  @Test
  void aSecretCannotBeCombinedWithTheFallback() {
    assertMentions(
        "does not guard",
        failure(
            RIG.server(LoopKind.NIO)
                .option(SECRET, "blue")
                .option(TCP_FALLBACK, true)
                .bind(Rig.ANY_PORT)));
  }
}
