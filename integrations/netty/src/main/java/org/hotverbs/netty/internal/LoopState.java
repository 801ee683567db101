package org.hotverbs.netty.internal;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.IdleStrategy;
import org.hotverbs.channel.socket.SharedRdma;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.DirectMemory;

/**
 * What the transport has on one event loop, from its first channel there until the loop ends: the
 * channels, and a domain if one of them has wanted to move. Loops share no lock.
 */
public final class LoopState {
  /** A domain, and the task that does its work on the loop. */
  public record LoopDomain(Domain domain, ProgressTask progress) {}

  private static final Map<EventLoop, LoopState> ALL = new ConcurrentHashMap<>();

  public final EventLoop loop;

  private final Set<Channel> channels = new HashSet<>();
  private final Runnable closeAll = this::closeAll;
  private final IdentityHashMap<Rdma, LoopDomain> domains = new IdentityHashMap<>();
  private boolean ended;

  private LoopState(EventLoop loop) {
    this.loop = loop;
  }

  /**
   * Notes a channel, on its loop. A loop that shuts down closes only those of its own transport.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  public static LoopState add(Channel channel) {
    EventLoop loop = channel.eventLoop();
    LoopState state = ALL.get(loop);
    if (state == null) {
      LoopState first = new LoopState(loop);
      ALL.put(loop, first);
      SharedRdma.hold();
      loop.terminationFuture().addListener(over -> first.end());
      state = first;
    }
    state.channels.add(channel);
    if (loop instanceof SingleThreadEventExecutor executor) {
      executor.addShutdownHook(state.closeAll);
    }
    return state;
  }

  public void remove(Channel channel) {
    channels.remove(channel);
  }

  /** Returns the manager of channels that were given none. It may wait. */
  public static Rdma defaultRdma() {
    return Optional.ofNullable(RdmaService.get())
        .or(SharedRdma::get)
        .orElseThrow(
            () -> new RdmaException(RdmaException.Kind.CLOSED, "the event loop has ended"));
  }

  /** Opens a domain unless there is one. It waits, so the loop never calls it. */
  public synchronized LoopDomain domain(Rdma rdma) {
    if (ended) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the event loop has ended");
    }
    domains.values().removeIf(known -> known.progress.isStopped());
    return domains.computeIfAbsent(rdma, this::open);
  }

  private LoopDomain open(Rdma rdma) {
    Domain domain = Domain.open(rdma, budget());
    IdleStrategy idle = new IdleStrategy(TimeUnit.MICROSECONDS.toNanos(NettySettings.spinMicros()));
    return new LoopDomain(domain, new ProgressTask(loop, domain, rdma, idle, closeAll));
  }

  /**
   * Most direct memory must be left for Netty. A group has two loops for each processor by default.
   */
  private static long budget() {
    Runtime runtime = Runtime.getRuntime();
    long bytes = Math.min(runtime.maxMemory(), DirectMemory.limit() / 2);
    return Math.max(1 << 20, bytes / (2L * runtime.availableProcessors()));
  }

  private void closeAll() {
    for (Channel channel : List.copyOf(channels)) {
      channel.unsafe().close(channel.unsafe().voidPromise());
    }
  }

  private synchronized void end() {
    ended = true;
    ALL.remove(loop);
    try {
      for (LoopDomain open : domains.values()) {
        open.progress.stop();
        open.domain.close();
      }
    } finally {
      SharedRdma.release();
    }
  }
}
