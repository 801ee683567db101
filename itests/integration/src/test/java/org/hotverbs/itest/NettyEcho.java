package org.hotverbs.itest;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioEventLoopGroup;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.hotverbs.netty.HotverbsServerSocketChannel;
import org.hotverbs.netty.HotverbsSocketChannel;

/**
 * A plain Netty program. With no argument it echoes; with a port it keeps checked bytes under way
 * on several connections. It ends with its input.
 */
@SuppressWarnings({"FutureReturnValueIgnored", "deprecation"})
final class NettyEcho {
  static final int CONNECTIONS = 4;

  private static final AtomicLong CHECKED = new AtomicLong();
  private static final AtomicLong FAULTS = new AtomicLong();

  private NettyEcho() {}

  /** Returns the command line, whose class path has nothing of the shell or of OSGi. */
  static List<String> command(List<String> jvmOptions, String... arguments) {
    return command(NettyEcho.class, jvmOptions, arguments);
  }

  static List<String> command(Class<?> main, List<String> jvmOptions, String... arguments) {
    List<String> jars =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(
                jar ->
                    jar.matches(
                        ".*(test-classes|/(hotverbs-(core|native|discovery|manager|channel|driver-soft|driver-libfabric|netty)|netty|jna|oshi|slf4j-api)[^/]*\\.jar)"))
            .toList();
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.addAll(jvmOptions);
    command.addAll(List.of("-cp", String.join(File.pathSeparator, jars), main.getName()));
    command.addAll(List.of(arguments));
    return command;
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    EventLoopGroup loops = new NioEventLoopGroup(1);
    if (arguments.length == 0) {
      Channel server =
          new ServerBootstrap()
              .group(loops)
              .channel(HotverbsServerSocketChannel.class)
              .childHandler(new Echo())
              .bind("127.0.0.1", 0)
              .sync()
              .channel();
      System.out.println("port " + ((InetSocketAddress) server.localAddress()).getPort() + ".");
    } else {
      for (int i = 0; i < CONNECTIONS; i++) {
        new Bootstrap()
            .group(loops)
            .channel(HotverbsSocketChannel.class)
            .handler(new Load())
            .connect("127.0.0.1", Integer.parseInt(arguments[0]))
            .sync();
      }
      System.out.println("connected.");
    }
    while (System.in.read() >= 0) {
      System.out.println("checked " + CHECKED + ", faults " + FAULTS + ".");
    }
    System.exit(0);
  }

  @ChannelHandler.Sharable
  private static final class Echo extends ChannelInboundHandlerAdapter {
    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
      context.writeAndFlush(bytes);
    }
  }

  private static final class Load extends SimpleChannelInboundHandler<ByteBuf> {
    private static final int UNDER_WAY = 4096;
    private static final int PRIME = 251;

    private long sent;
    private long received;

    @Override
    public void channelActive(ChannelHandlerContext context) {
      send(context, UNDER_WAY);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
      int count = bytes.readableBytes();
      while (bytes.isReadable()) {
        if (bytes.readUnsignedByte() != received++ % PRIME) {
          FAULTS.incrementAndGet();
        }
      }
      CHECKED.addAndGet(count);
      send(context, count);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      FAULTS.incrementAndGet();
    }

    private void send(ChannelHandlerContext context, int count) {
      ByteBuf bytes = context.alloc().buffer(count);
      for (int i = 0; i < count; i++) {
        bytes.writeByte((int) (sent++ % PRIME));
      }
      context.writeAndFlush(bytes);
    }
  }
}
