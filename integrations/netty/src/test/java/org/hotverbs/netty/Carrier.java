package org.hotverbs.netty;

/** What carries a connection, and on which kind of loop. All must behave alike. */
enum Carrier {
  HOTVERBS_ON_NIO(LoopKind.NIO, true),
  HOTVERBS_ON_EPOLL(LoopKind.EPOLL, true),
  HOTVERBS_ON_DEFAULT(LoopKind.DEFAULT, true),
  TCP_ON_NIO(LoopKind.NIO, false),
  TCP_ON_EPOLL(LoopKind.EPOLL, false);

  final LoopKind loops;
  final boolean isHotverbs;

  Carrier(LoopKind loops, boolean isHotverbs) {
    this.loops = loops;
    this.isHotverbs = isHotverbs;
  }
}
