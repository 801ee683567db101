package org.hotverbs.netty.internal;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Our channels on one event loop. A loop that shuts down closes only the channels of its own
 * transport, so this closes ours. Called on that loop.
 */
public final class LoopChannels {
  private static final Map<EventLoop, LoopChannels> ALL = new ConcurrentHashMap<>();

  private final Set<Channel> channels = new HashSet<>();
  private final Runnable hook = this::closeAll;

  private LoopChannels() {}

  public static void add(Channel channel) {
    EventLoop loop = channel.eventLoop();
    LoopChannels own = ALL.computeIfAbsent(loop, unused -> new LoopChannels());
    own.channels.add(channel);
    if (loop instanceof SingleThreadEventExecutor executor) {
      executor.addShutdownHook(own.hook);
    }
  }

  public static void remove(Channel channel) {
    EventLoop loop = channel.eventLoop();
    LoopChannels own = ALL.get(loop);
    if (own != null && own.channels.remove(channel) && own.channels.isEmpty()) {
      ALL.remove(loop);
      if (loop instanceof SingleThreadEventExecutor executor) {
        executor.removeShutdownHook(own.hook);
      }
    }
  }

  /** For a loop that is too busy to come to its hooks. */
  static void closeAll(EventLoop loop) {
    LoopChannels own = ALL.get(loop);
    if (own != null) {
      own.closeAll();
    }
  }

  private void closeAll() {
    ALL.values().remove(this); // The loop may end before it has deregistered them all.
    for (Channel channel : List.copyOf(channels)) {
      channel.unsafe().close(channel.unsafe().voidPromise());
    }
  }
}
