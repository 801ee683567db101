package org.hotverbs.netty;

import static org.hotverbs.netty.HotverbsChannelOption.CREDIT_BYTES;
import static org.hotverbs.netty.HotverbsChannelOption.DEVICES;
import static org.hotverbs.netty.HotverbsChannelOption.GREETING_TIMEOUT_MILLIS;
import static org.hotverbs.netty.HotverbsChannelOption.RDMA;
import static org.hotverbs.netty.HotverbsChannelOption.SECRET;
import static org.hotverbs.netty.HotverbsChannelOption.SILENCE_TIMEOUT_MILLIS;
import static org.hotverbs.netty.HotverbsChannelOption.TCP_FALLBACK;
import static org.hotverbs.netty.Rig.ANY_PORT;
import static org.hotverbs.netty.Rig.assertMentions;
import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.failure;
import static org.hotverbs.netty.Rig.settle;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.SocketChannelConfig;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class OptionsTest {
  @RegisterExtension static final Rig RIG = new Rig();

  @Test
  void keepsTheOptionsOfTcp() {
    SocketChannelConfig config = new HotverbsSocketChannel().config();
    Map<ChannelOption<?>, Object> options =
        Map.of(
            ChannelOption.TCP_NODELAY,
            false,
            ChannelOption.SO_KEEPALIVE,
            true,
            ChannelOption.SO_LINGER,
            3,
            ChannelOption.SO_SNDBUF,
            10_000,
            ChannelOption.SO_RCVBUF,
            20_000,
            ChannelOption.IP_TOS,
            8);
    assertTrue(config.setOptions(options));
    options.forEach(
        (option, value) -> assertEquals(value, config.getOptions().get(option), option.name()));
    assertEquals(10_000, config.getSendBufferSize());
    assertFalse(config.setOption(ChannelOption.SO_BROADCAST, true));
  }

  @Test
  void aBadValueIsRefusedByNameAndChangesNothing() {
    ChannelConfig config = new HotverbsSocketChannel().config();
    Map<ChannelOption<?>, Object> before = Map.copyOf(config.getOptions());
    Map.of(
            CREDIT_BYTES,
            "creditBytes",
            GREETING_TIMEOUT_MILLIS,
            "greetingTimeoutMillis",
            SILENCE_TIMEOUT_MILLIS,
            "imeoutMillis")
        .forEach(
            (option, name) ->
                assertMentions(
                    name,
                    assertThrows(
                        IllegalArgumentException.class, () -> config.setOption(option, -1))));
    assertEquals(before, config.getOptions());
  }

  @ParameterizedTest
  @ValueSource(strings = {"hotverbs.netty.spin.micros", "hotverbs.netty.warmup.millis"})
  void aBadTimeIsRefusedBeforeAnythingMoves(String key) {
    String before = System.getProperty(key, "");
    try {
      System.setProperty(key, "long");
      assertMentions(key, assertThrows(IllegalArgumentException.class, HotverbsSocketChannel::new));
      assertMentions(
          key, assertThrows(IllegalArgumentException.class, HotverbsServerSocketChannel::new));
    } finally {
      System.setProperty(key, before);
    }
  }

  @Test
  void aSystemPropertyGivesTheDefault() {
    String key = "hotverbs.netty.tcp.fallback";
    try {
      assertTrue(new HotverbsSocketChannel().config().getOption(TCP_FALLBACK));
      System.setProperty(key, "false");
      assertFalse(new HotverbsSocketChannel().config().getOption(TCP_FALLBACK));
      System.setProperty(key, "yes");
      assertMentions(key, assertThrows(IllegalArgumentException.class, HotverbsSocketChannel::new));
    } finally {
      System.clearProperty(key);
    }
  }

  @Test
  void onlyAClientWithTheSecretGetsIn() throws Exception {
    Channel server = bind(RIG.server(LoopKind.NIO).option(SECRET, "blue"));
    Bootstrap client = RIG.client(LoopKind.NIO);
    Peer stranger = Rig.connect(client, server.localAddress());
    stranger.send(bytes(10));
    stranger.awaitClosed();
    assertEquals(0, stranger.waiting());
    assertMentions("secret", failure(client.option(SECRET, "red").connect(server.localAddress())));
    RIG.pair(client.option(SECRET, "blue"), server.localAddress()).assertCarries(10);
    assertFalse(server.config().getOptions().toString().contains("blue"));
  }

  @Test
  void aServerWhoseSecretWasRefusedDoesNotListen() {
    Channel server = done(RIG.server(LoopKind.NIO).register()).channel();
    assertThrows(IllegalArgumentException.class, () -> server.config().setOption(SECRET, ""));
    assertMentions("the secret is empty", failure(server.bind(ANY_PORT)));
  }

  @Test
  void aChildCannotBeGivenASecret() throws Exception {
    ChannelConfig child = RIG.pair(Carrier.HOTVERBS_ON_NIO).server().channel().config();
    assertMentions(
        "not childOption()",
        assertThrows(IllegalArgumentException.class, () -> child.setOption(SECRET, "blue")));
  }

  @Test
  void theListOfDevicesChoosesTheDevice() throws Exception {
    Bootstrap client = RIG.client(LoopKind.NIO).option(RDMA, RIG.manager());
    SocketAddress server = bind(RIG.server(LoopKind.NIO)).localAddress();
    Peer peer = RIG.pair(client.option(DEVICES, List.of("soft1")), server).client();
    assertEquals(Optional.of("soft1"), ((HotverbsSocketChannel) peer.channel()).device());
    assertMentions("nic9", failure(client.option(DEVICES, List.of("nic9")).connect(server)));
  }

  @Test
  void theCreditSaysHowFarThePeerCanWriteAhead() throws Exception {
    Rig.Pair pair =
        RIG.pair(
            RIG.client(LoopKind.NIO), RIG.server(LoopKind.NIO).childOption(CREDIT_BYTES, 64 << 10));
    pair.client().stopReading();
    pair.server().stopReading();
    ChannelFuture beyondTheCredit = pair.client().send(bytes(100_000));
    done(pair.server().send(bytes(100_000)));
    settle(pair.client().channel());
    assertFalse(beyondTheCredit.isDone());
  }
}
