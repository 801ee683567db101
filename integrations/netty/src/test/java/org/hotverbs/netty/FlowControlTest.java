package org.hotverbs.netty;

import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.connect;
import static org.hotverbs.netty.Rig.done;
import static org.hotverbs.netty.Rig.settle;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@SuppressWarnings("FutureReturnValueIgnored")
class FlowControlTest {
  @RegisterExtension static final Rig RIG = new Rig();

  /** More than Hotverbs' credit, and than the buffers of a TCP connection that is not read. */
  private static final int FLOOD = 8 << 20;

  @ParameterizedTest
  @EnumSource
  void aPeerThatDoesNotReadMakesTheChannelUnwritable(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Channel client = pair.client().channel();
    pair.server().stopReading();
    ChannelFuture written = pair.client().send(bytes(FLOOD));
    settle(client);
    assertFalse(written.isDone());
    assertFalse(client.isWritable());
    assertEquals(0, pair.server().waiting());

    pair.server().channel().config().setAutoRead(true);
    assertArrayEquals(bytes(FLOOD), pair.server().take(FLOOD));
    done(written);
    until(() -> pair.client().writability.contains(true));
    assertTrue(client.isWritable());
  }

  @ParameterizedTest
  @EnumSource
  void writabilityFollowsTheWaterMarks(LoopKind kind) throws Exception {
    Rig.Pair pair =
        RIG.pair(
            RIG.client(kind)
                .option(ChannelOption.WRITE_BUFFER_WATER_MARK, new WriteBufferWaterMark(500, 2000)),
            RIG.server(kind));
    Channel client = pair.client().channel();
    done(
        client
            .eventLoop()
            .submit(
                () -> {
                  client.write(Unpooled.wrappedBuffer(bytes(1500)));
                  assertTrue(client.isWritable());
                  client.write(Unpooled.wrappedBuffer(bytes(1500)));
                  assertFalse(client.isWritable());
                  client.flush();
                }));
    assertEquals(3000, pair.server().take(3000).length);
    until(() -> pair.client().writability.equals(List.of(false, true)));
  }

  @ParameterizedTest
  @EnumSource
  void withoutAutoReadEachRequestGetsOneBuffer(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Channel server = pair.server().channel();
    pair.server().stopReading();
    AtomicInteger reads = new AtomicInteger();
    Rig.addFirst(server, onRead(reads::incrementAndGet));
    pair.client().send(bytes(200_000));
    for (int asked = 1; asked <= 2; asked++) {
      server.read();
      until(() -> pair.server().waiting() > 0);
      settle(server);
      assertEquals(asked, reads.get());
      pair.server().take(1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aHandlerThatAsksAfterEachBufferGetsAll(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Channel server = pair.server().channel();
    pair.server().stopReading();
    Rig.addFirst(server, onRead(server::read));
    server.read();
    pair.client().send(bytes(1 << 20)).addListener(ChannelFutureListener.CLOSE);
    assertArrayEquals(bytes(1 << 20), pair.server().take(1 << 20));
    pair.server().awaitClosed();
  }

  @Test
  void aStalledConnectionHoldsUpNoOtherOnItsLoop() throws Exception {
    Bootstrap client = RIG.client(LoopKind.NIO);
    SocketAddress server = bind(RIG.server(LoopKind.NIO)).localAddress();
    Rig.Pair stalled = RIG.pair(client, server);
    stalled.server().stopReading();
    ChannelFuture stuck = stalled.client().send(bytes(FLOOD));
    RIG.pair(client, server).assertCarries(1 << 20);
    assertFalse(stuck.isDone());
  }

  @ParameterizedTest
  @EnumSource
  void aCancelledWriteIsNotSent(Carrier carrier) throws Exception {
    Rig.Pair pair = RIG.pair(carrier);
    Channel client = pair.client().channel();
    assertTrue(client.write(client.alloc().buffer().writeLong(1)).cancel(false));
    pair.assertCarries(20);
  }

  @Test
  void aServerWithoutAutoReadAcceptsOnRequest() throws Exception {
    Channel server =
        bind(
            RIG.server(LoopKind.NIO)
                .option(ChannelOption.AUTO_READ, false)
                .option(ChannelOption.SO_BACKLOG, 2));
    Bootstrap client = RIG.client(LoopKind.NIO).option(HotverbsChannelOption.FABRIC, Rig.AUTO);
    List<Peer> waiting =
        Stream.generate(() -> connect(client, server.localAddress())).limit(2).toList();

    for (Peer next : waiting) {
      done(next.send(bytes(5)));
      server.read();
      Peer child = RIG.accepted();
      assertEquals(next.channel().localAddress(), child.channel().remoteAddress());
      assertArrayEquals(bytes(5), child.take(5));
    }
  }

  private static ChannelHandler onRead(Runnable action) {
    return new ChannelInboundHandlerAdapter() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object message) {
        action.run();
        context.fireChannelRead(message);
      }
    };
  }
}
