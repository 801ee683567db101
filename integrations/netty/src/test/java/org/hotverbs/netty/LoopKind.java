package org.hotverbs.netty;

import io.netty.channel.DefaultEventLoopGroup;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.EpollEventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;

/** The kinds of event loop that the transport is tested on. */
@SuppressWarnings("deprecation") // Only these classes exist in both Netty 4.1 and 4.2.
enum LoopKind {
  NIO,
  EPOLL,
  DEFAULT;

  EventLoopGroup newGroup(int threads) {
    return switch (this) {
      case NIO -> new NioEventLoopGroup(threads);
      case EPOLL -> new EpollEventLoopGroup(threads);
      case DEFAULT -> new DefaultEventLoopGroup(threads);
    };
  }
}
