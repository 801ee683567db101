package org.hotverbs.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpServerCodec;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.hotverbs.netty.HotverbsChannelOption.GREETING_TIMEOUT_MILLIS;
import static org.hotverbs.netty.HotverbsChannelOption.SECRET;
import static org.hotverbs.netty.HotverbsChannelOption.TCP_FALLBACK;
import static org.hotverbs.netty.Rig.ANY_PORT;
import static org.hotverbs.netty.Rig.assertMentions;
import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.connect;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.failure;
import static org.hotverbs.netty.Rig.initializer;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;
/** A fleet in which some processes have Hotverbs, and others only TCP. */
@SuppressWarnings("FutureReturnValueIgnored")
class RollOutTest {
  @RegisterExtension static final Rig RIG = new Rig();

  /** Longer than a test waits, so that no test can pass by way of this timeout. */
  private static final int NEVER = 100_000;

  private static ServerBootstrap tcpServer() {
    return RIG.server(RIG.group(LoopKind.NIO, 1)).channel(NioServerSocketChannel.class);
  }

  private static Bootstrap tcpClient() {
    return RIG.client(RIG.group(LoopKind.NIO, 1)).channel(NioSocketChannel.class);
  }

  private static Bootstrap patientClient(LoopKind kind) {
    return RIG.client(kind)
        .option(GREETING_TIMEOUT_MILLIS, NEVER)
        .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, NEVER);
  }

  private static ChannelHandler httpServer() {
    return initializer(
        child ->
            child
                .pipeline()
                .addLast(
                    new HttpServerCodec(),
                    new SimpleChannelInboundHandler<HttpObject>() {
                      @Override
                      protected void channelRead0(ChannelHandlerContext context, HttpObject bad) {
                        context.close();
                      }
                    }));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withoutTheFallbackTheErrorSaysAtOnceThatThePeerIsNotHotverbs(boolean http) {
    Channel server = bind(tcpServer().childHandler(http ? httpServer() : new Echo()));
    Throwable failure = failure(patientClient(LoopKind.NIO).connect(server.localAddress()));
    assertInstanceOf(ConnectException.class, failure);
    assertMentions("the peer is not Hotverbs", failure);
  }

  @Test
  void aSilentServerIsNotHotverbsAfterTheGreetingTimeout() {
    Bootstrap client = patientClient(LoopKind.NIO).option(GREETING_TIMEOUT_MILLIS, 50);
    assertMentions(
        "not Hotverbs, as it sent no greeting within 50 ms",
        failure(client.connect(bind(tcpServer()).localAddress())));
  }

  @ParameterizedTest
  @EnumSource
  void aFallbackIsCountedEachTimeAndProbedAndLoggedOnce(LoopKind kind) {
    AtomicInteger connections = new AtomicInteger();
    Channel server =
        bind(
            tcpServer()
                .childHandler(
                    initializer(
                        child -> {
                          connections.incrementAndGet();
                          child.pipeline().addLast(new Echo());
                        })));
    Bootstrap bootstrap = patientClient(kind).option(TCP_FALLBACK, true);
    long before = HotverbsTransport.tcpFallbacks();
    try (Logs logs = new Logs()) {
      for (int i = 0; i < 3; i++) {
        Peer client = connect(bootstrap, server.localAddress());
        assertFalse(client.usesHotverbs());
        client.send(bytes(100_000));
        assertArrayEquals(bytes(100_000), client.take(100_000));
      }
      assertEquals(1, logs.lines.size(), logs.lines::toString);
      assertTrue(logs.lines.get(0).matches("WARNING falling back to TCP.*not Hotverbs.*"));
    }
    assertEquals(before + 3, HotverbsTransport.tcpFallbacks());
    assertEquals(4, connections.get());
  }

  @ParameterizedTest
  @EnumSource
  void oneServerServesBothKindsOfClient(LoopKind kind) throws Exception {
    SocketAddress server = bind(RIG.server(kind).option(TCP_FALLBACK, true)).localAddress();
    long before = HotverbsTransport.tcpClients();
    Rig.Pair old = RIG.pair(tcpClient(), server);
    Rig.Pair changed = RIG.pair(RIG.client(kind).option(TCP_FALLBACK, true), server);
    assertFalse(old.server().usesHotverbs());
    assertTrue(changed.server().usesHotverbs());
    old.assertCarries(300_000);
    changed.assertCarries(300_000);
    assertEquals(before + 1, HotverbsTransport.tcpClients());
  }

  @Test
  void aTcpClientThatWaitsForTheServerToSpeakIsServedAndLogged() throws Exception {
    Channel server = bind(RIG.server(LoopKind.NIO).option(TCP_FALLBACK, true));
    try (Logs logs = new Logs()) {
      Peer client =
          connect(
              tcpClient().localAddress(new InetSocketAddress("127.0.0.77", 0)),
              server.localAddress());
      RIG.accepted().send(bytes(10));
      assertArrayEquals(bytes(10), client.take(10));
      assertEquals(
          List.of("INFO serving 127.0.0.77 over TCP, as it did not ask for Hotverbs"), logs.lines);
    }
  }

  @Test
  void aClientDoesNotTakeAHotverbsGreetingForPayloadAndTriesHotverbsNext() throws Exception {
    Channel old = bind(tcpServer().childHandler(new Echo()));
    SocketAddress address = old.localAddress();
    Bootstrap client = patientClient(LoopKind.NIO).option(TCP_FALLBACK, true);
    done(connect(client, address).channel().close());
    // An NIO socket gives its port up only once its selector has seen the close.
    done(old.eventLoop().shutdownGracefully(0, 30, SECONDS));
    done(RIG.server(LoopKind.NIO).bind(address));

    Peer misled = connect(client, address);
    misled.awaitClosed();
    assertMentions("takes only Hotverbs", misled.failures.get(0));
    assertEquals(0, misled.waiting());
    assertTrue(RIG.pair(client, address).client().usesHotverbs());
  }

  @Test
  void aSecretCannotBeCombinedWithTheFallback() {
    ServerBootstrap server = RIG.server(LoopKind.NIO).option(SECRET, "blue");
    SocketAddress address = bind(server).localAddress();
    Bootstrap client = RIG.client(LoopKind.NIO).option(SECRET, "blue").option(TCP_FALLBACK, true);
    assertMentions("does not guard TCP", failure(client.connect(address)));
    assertMentions("does not guard TCP", failure(server.option(TCP_FALLBACK, true).bind(ANY_PORT)));
  }
}
