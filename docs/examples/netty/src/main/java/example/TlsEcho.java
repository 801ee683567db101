package example;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.*;
import io.netty.channel.nio.NioIoHandler;
import io.netty.handler.ssl.*;
import java.io.File;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.security.KeyStore;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.hotverbs.netty.HotverbsServerSocketChannel;
import org.hotverbs.netty.HotverbsSocketChannel;

/** An echo through TLS. Its arguments are a key store for "localhost" and the store's password. */
public class TlsEcho {
  public static void main(String[] args) throws Exception {
    if (args.length != 2) {
      System.err.println("usage: TlsEcho KEYSTORE PASSWORD");
      System.exit(2);
    }
    KeyStore store = KeyStore.getInstance(new File(args[0]), args[1].toCharArray());
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, args[1].toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);

    EventLoopGroup group = new MultiThreadIoEventLoopGroup(NioIoHandler.newFactory());
    try {
      int port = serve(group, SslContextBuilder.forServer(keys).build());
      ask(group, SslContextBuilder.forClient().trustManager(trust).build(), port);
    } finally {
      group.shutdownGracefully(0, 5, TimeUnit.SECONDS);
    }
  }

  static int serve(EventLoopGroup group, SslContext tls) throws InterruptedException {
    Channel server = new ServerBootstrap()
        .group(group)
        .channel(HotverbsServerSocketChannel.class) // was NioServerSocketChannel
        .childHandler(new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            channel.pipeline().addLast(tls.newHandler(channel.alloc()), new ChannelInboundHandlerAdapter() {
              @Override
              public void channelRead(ChannelHandlerContext context, Object bytes) {
                context.writeAndFlush(bytes);
              }
            });
          }
        })
        .bind("localhost", 0).sync().channel();
    return ((InetSocketAddress) server.localAddress()).getPort();
  }

  static void ask(EventLoopGroup group, SslContext tls, int port) throws Exception {
    CompletableFuture<String> answer = new CompletableFuture<>();
    Channel client = new Bootstrap()
        .group(group)
        .channel(HotverbsSocketChannel.class) // was NioSocketChannel
        .handler(new ChannelInitializer<Channel>() {
          @Override
          protected void initChannel(Channel channel) {
            channel.pipeline().addLast(tls.newHandler(channel.alloc(), "localhost", port), new SimpleChannelInboundHandler<ByteBuf>() {
              @Override
              protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
                answer.complete(bytes.toString(StandardCharsets.UTF_8));
              }

              @Override
              public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                answer.completeExceptionally(cause);
              }
            });
          }
        })
        .connect("localhost", port).sync().channel();
    client.writeAndFlush(Unpooled.copiedBuffer("hello", StandardCharsets.UTF_8));
    System.out.println(answer.get(30, TimeUnit.SECONDS)
        + " over " + client.pipeline().get(SslHandler.class).engine().getSession().getProtocol()
        + " on " + ((HotverbsSocketChannel) client).device().orElse("TCP"));
    client.close().sync();
  }
}
