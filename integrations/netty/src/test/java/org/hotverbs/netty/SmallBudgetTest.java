package org.hotverbs.netty;

import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.done;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored")
class SmallBudgetTest {
  @RegisterExtension static final Rig RIG = new Rig();

  private static final int QUICK_BYTES = 2 << 20;

  /** Answers once it has had its bytes, and then crawls. */
  private static final class Reader extends SimpleChannelInboundHandler<ByteBuf> {
    private long left = QUICK_BYTES;

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      left -= bytes.readableBytes();
      if (left == 0) {
        context.writeAndFlush(context.alloc().buffer().writeBytes(bytes(1)));
        context.channel().config().setAutoRead(false);
      }
      if (left <= 0) {
        context.executor().schedule(context::read, 1, TimeUnit.SECONDS);
      }
    }
  }

  /** A server with little direct memory, in a JVM of its own. */
  static final class Server {
    private Server() {}

    public static void main(String[] arguments) throws IOException {
      PrintStream answers = System.out;
      System.setOut(System.err); // A logger may write there.
      Channel server =
          Rig.bind(
              new ServerBootstrap()
                  .group(LoopKind.NIO.newGroup(1))
                  .channel(HotverbsServerSocketChannel.class)
                  .childOption(ChannelOption.ALLOCATOR, new UnpooledByteBufAllocator(false))
                  .childHandler(Rig.initializer(child -> child.pipeline().addLast(new Reader()))));
      answers.println(((InetSocketAddress) server.localAddress()).getPort());
      System.in.readAllBytes();
      System.exit(0);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {8, 64})
  void slowReadersDoNotStarveAQuickOneOfMemory(int mebibytes) throws Exception {
    try (ServerProcess server =
        new ServerProcess(Server.class, "-XX:MaxDirectMemorySize=" + mebibytes + "m")) {
      Bootstrap client = RIG.client(LoopKind.NIO);
      List<Peer> peers = new ArrayList<>();
      for (int i = 0; i < 12; i++) {
        Peer peer = Rig.connect(client, server.address);
        peers.add(peer);
        assertEquals(mebibytes == 64, peer.usesHotverbs());
        peer.send(bytes(QUICK_BYTES));
        assertArrayEquals(bytes(1), peer.take(1));
        peer.send(bytes(4 << 20));
      }
      for (Peer peer : peers) {
        peer.channel().config().setSoLinger(0);
        done(peer.channel().close());
      }
    }
  }
}
