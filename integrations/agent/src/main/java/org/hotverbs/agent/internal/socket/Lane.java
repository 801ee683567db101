package org.hotverbs.agent.internal.socket;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.socket.SharedRdma;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.spi.DirectMemory;

/**
 * A domain for moved connections. Each selector and each blocking connection has its own, up to a
 * limit, and then they share. Whoever waits drives it, and its own threads do while all sleep.
 */
final class Lane {
  private static final int MAX_LANES =
      Math.max(8, Math.min(32, 2 * Runtime.getRuntime().availableProcessors()));
  private static final List<Lane> ALL = new ArrayList<>();

  final Domain domain;

  private final AtomicInteger users = new AtomicInteger();
  private final AtomicInteger sleepers = new AtomicInteger();
  private final AtomicBoolean polling = new AtomicBoolean();
  private final AtomicInteger calls = new AtomicInteger();
  private final Runnable serve = this::serve;

  /** A closed domain is always ready, and so cannot be waited for. */
  private volatile boolean closed;

  @SuppressWarnings("CheckReturnValue") // The lane lasts as long as the manager.
  private Lane(Rdma rdma) {
    // Most direct memory must be left for the program.
    long bytes = Math.min(Runtime.getRuntime().maxMemory(), DirectMemory.limit() / 2);
    rdma.whenClosed(() -> closed = true);
    domain = Domain.open(rdma, Math.max(1 << 20, bytes / MAX_LANES));
  }

  static Rdma rdma() {
    return SharedRdma.get().orElseThrow();
  }

  /** Returns the lane with the fewest users, and counts one more. It may wait. */
  static synchronized Lane acquire() {
    Lane best = ALL.stream().min(Comparator.comparingInt(lane -> lane.users.get())).orElse(null);
    if (best == null || (best.users.get() > 0 && ALL.size() < MAX_LANES)) {
      best = new Lane(rdma());
      ALL.add(best);
    }
    best.users.incrementAndGet();
    return best;
  }

  void release() {
    users.decrementAndGet();
  }

  /** Tells its connections what has come, unless another thread is doing that. */
  void poll() {
    if (!polling.get() && polling.compareAndSet(false, true)) {
      try {
        domain.progress();
      } finally {
        polling.setRelease(false);
      }
    }
  }

  void addSleeper() {
    sleepers.incrementAndGet();
    watch();
  }

  void removeSleeper() {
    sleepers.decrementAndGet();
  }

  private void watch() {
    if (sleepers.get() > 0 && !closed) {
      domain.whenReady(serve);
    }
  }

  /** The domain may call this again from within, which becomes another turn of the loop. */
  private void serve() {
    if (calls.getAndIncrement() == 0) {
      do {
        calls.set(1);
        try {
          domain.progress();
          watch();
        } catch (RuntimeException | Error e) {
          calls.set(0);
          throw e;
        }
      } while (calls.decrementAndGet() > 0);
    }
  }
}
