package org.hotverbs.itest.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.List;
import org.hotverbs.netty.HotverbsChannelOption;
import org.hotverbs.netty.HotverbsServerSocketChannel;
import org.hotverbs.netty.HotverbsSocketChannel;
import org.hotverbs.rdma.FabricOptions;

/**
 * What the suite runs on. The property {@code netty.suite.on} is {@code nio-loops} unless set;
 * {@code epoll-loops} changes the loops, and {@code netty} runs Netty's own NIO transport instead
 * of ours, which shows whether a failure is the suite's.
 */
final class Bootstraps {
  private static final String ON = System.getProperty("netty.suite.on", "nio-loops");
  private static final boolean OURS = !ON.equals("netty");
  private static final EventLoopGroup BOSS = newGroup("suite-boss", 1);
  private static final EventLoopGroup WORKERS = newGroup("suite-worker", 3);

  private Bootstraps() {}

  static ServerBootstrap server() {
    return new ServerBootstrap()
        .group(BOSS, WORKERS)
        .channel(OURS ? HotverbsServerSocketChannel.class : NioServerSocketChannel.class);
  }

  static Bootstrap client() {
    return new Bootstrap()
        .group(WORKERS)
        .channel(OURS ? HotverbsSocketChannel.class : NioSocketChannel.class);
  }

  static List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> pairs() {
    return List.of(
        new BootstrapComboFactory<>() {
          @Override
          public ServerBootstrap newServerInstance() {
            return server();
          }

          @Override
          public Bootstrap newClientInstance() {
            return client();
          }
        });
  }

  static List<BootstrapFactory<Bootstrap>> clients() {
    return List.of(Bootstraps::client);
  }

  /** The suite's TCP servers accept once, so a side connection would wait in vain. */
  static List<BootstrapFactory<Bootstrap>> clientsOfTcp() {
    FabricOptions auto = FabricOptions.builder().upgrade(FabricOptions.Upgrade.AUTO).build();
    return List.of(() -> client().option(HotverbsChannelOption.FABRIC, auto));
  }

  static List<BootstrapFactory<ServerBootstrap>> serversOfTcp() {
    return List.of(Bootstraps::server);
  }

  private static EventLoopGroup newGroup(String name, int threads) {
    return new MultiThreadIoEventLoopGroup(
        threads,
        new DefaultThreadFactory(name, true),
        switch (ON) {
          case "nio-loops", "netty" -> NioIoHandler.newFactory();
          case "epoll-loops" -> EpollIoHandler.newFactory();
          default ->
              throw new IllegalArgumentException(
                  "netty.suite.on must be nio-loops, epoll-loops or netty, not: " + ON);
        });
  }
}
