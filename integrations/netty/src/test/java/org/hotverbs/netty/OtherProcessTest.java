package org.hotverbs.netty;

import static org.hotverbs.netty.HotverbsChannelOption.FABRIC;
import static org.hotverbs.netty.HotverbsChannelOption.SILENCE_TIMEOUT_MILLIS;
import static org.hotverbs.netty.Rig.bind;
import static org.hotverbs.netty.Rig.bytes;
import static org.hotverbs.netty.Rig.connect;
import static org.hotverbs.netty.Rig.until;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import org.hotverbs.channel.TcpCause;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What TCP promises when a process exits or pauses, on TCP and after a move. */
@SuppressWarnings("FutureReturnValueIgnored")
@Tag("slow")
class OtherProcessTest {
  @RegisterExtension static final Rig RIG = new Rig();

  private static final int CHUNK = 10_000;

  /** Answers a byte with as much as its channel takes, and prints how many writes succeeded. */
  static final class Writer extends ChannelInboundHandlerAdapter {
    private static final PrintStream ANSWERS = System.out;
    private static final String ENDING = System.getProperty("ending");

    @Override
    public void channelRead(ChannelHandlerContext context, Object request) {
      ReferenceCountUtil.release(request);
      int chunks = 0;
      while (context.writeAndFlush(Unpooled.wrappedBuffer(bytes(CHUNK))).isSuccess()) {
        chunks++;
      }
      if (ENDING.equals("close")) {
        context.close();
      }
      ANSWERS.println(chunks);
    }

    public static void main(String[] arguments) throws IOException {
      System.setOut(System.err); // A logger may write there.
      Channel server =
          bind(
              new ServerBootstrap()
                  .group(LoopKind.NIO.newGroup(1))
                  .channel(HotverbsServerSocketChannel.class)
                  .childHandler(Rig.initializer(child -> child.pipeline().addLast(new Writer()))));
      ANSWERS.println(((InetSocketAddress) server.localAddress()).getPort());
      System.in.readAllBytes();
      System.exit(0);
    }
  }

  @ParameterizedTest
  @CsvSource({"true,close", "true,exit", "true,TERM", "false,close", "false,TERM"})
  void writesThatSucceededReachAReaderThatStartsAfterTheExit(boolean moved, String ending)
      throws Exception {
    try (ServerProcess server = new ServerProcess(Writer.class, "-Dending=" + ending)) {
      Peer client =
          connect(
              RIG.client(LoopKind.NIO).option(FABRIC, moved ? Rig.ALWAYS : Rig.NEVER),
              server.address);
      assertEquals(moved, client.usesHotverbs());
      client.stopReading();
      client.send(bytes(1));
      int chunks = Integer.parseInt(server.readLine());
      if (ending.equals("TERM")) {
        server.signal(ending);
        assertNull(server.readLine());
      }
      server.stop();

      client.channel().config().setAutoRead(true);
      client.awaitClosed();

      assertEquals(List.of(), client.failures);
      assertTrue(chunks > 10);
      byte[] all = client.take(chunks * CHUNK);
      for (int at = 0; at < chunks * CHUNK; at += CHUNK) {
        assertArrayEquals(bytes(CHUNK), Arrays.copyOfRange(all, at, at + CHUNK));
      }
    }
  }

  @Test
  void aPauseBeyondTheSilenceTimeoutOnlySendsTheConnectionBackToTcp() throws Exception {
    try (ServerProcess server = new ServerProcess()) {
      // A new JVM's first move can by itself take longer than this silence.
      until(connect(RIG.client(LoopKind.NIO), server.address)::usesHotverbs);
      Bootstrap bootstrap = RIG.client(LoopKind.NIO).option(SILENCE_TIMEOUT_MILLIS, 1000);
      Peer moved = connect(bootstrap, server.address);
      until(moved::usesHotverbs);

      server.signal("STOP");
      moved.send(bytes(1 << 20));
      Peer late = connect(bootstrap.option(FABRIC, Rig.AUTO), server.address);
      late.send(bytes(100));
      until(() -> String.valueOf(moved.status().reason()).contains("may be paused"));
      assertEquals(TcpCause.FAULT, moved.status().tcpCause());
      server.signal("CONT");

      assertArrayEquals(bytes(1 << 20), moved.take(1 << 20));
      assertArrayEquals(bytes(100), late.take(100));
      until(moved::usesHotverbs);
    }
  }
}
