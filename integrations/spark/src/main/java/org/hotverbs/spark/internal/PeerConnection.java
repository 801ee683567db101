package org.hotverbs.spark.internal;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelHandler;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Stall;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * An open channel to an executor, and the fetches on it. Used on the client's thread, but its
 * pieces may be decoded on another, under its monitor.
 */
final class PeerConnection implements ChannelHandler {
  /** Where pieces are decoded and stored, and how to get back to the client's thread. */
  record Threads(Executor storing, Executor client) {}

  /** After so many, other peers get a turn. */
  private static final int PIECES_PER_TURN = 4;

  private final Channel channel;
  private final Threads threads;
  private final AtomicBoolean storing = new AtomicBoolean();
  private final long token;
  private final ShuffleSettings settings;
  private final BlockDecoder decoder;
  private final Consumer<@Nullable Throwable> onEnd;
  private final Queue<Fetch> unrequested = new ArrayDeque<>();
  private final TcpWatch tcp = new TcpWatch();

  // Ticks are counted, and not times, so that a pause of this JVM is not blamed on the peer.
  private long quietTicks;
  private long stalledTicks;
  private boolean over;

  /** Why no more pieces can be decoded, until the client has ended the connection. */
  private @Nullable Throwable broken;

  /** It calls {@code onEnd} once, with null if nothing went wrong. */
  PeerConnection(
      Dialer.Dialled dialled,
      ShuffleSettings settings,
      BlockSinks sinks,
      Threads threads,
      Consumer<@Nullable Throwable> onEnd) {
    channel = dialled.channel();
    token = dialled.token();
    this.settings = settings;
    this.onEnd = onEnd;
    this.threads = threads;
    decoder = new BlockDecoder(sinks);
    channel.setHandler(this);
  }

  synchronized void fetch(Fetch fetch) {
    if (isIdle()) {
      quietTicks = 0;
      stalledTicks = 0;
    }
    decoder.expect(fetch);
    unrequested.add(fetch);
    writable(channel);
  }

  synchronized boolean isIdle() {
    return decoder.isIdle();
  }

  /** Returns for how many ticks nothing has arrived or been asked for. */
  synchronized long quietTicks() {
    return quietTicks;
  }

  @Override
  public synchronized void writable(Channel ready) {
    try {
      for (Fetch fetch = unrequested.peek(); fetch != null; fetch = unrequested.peek()) {
        int blocks = Math.min(fetch.request.ids().size(), Wire.MAX_REQUEST_BLOCKS);
        ByteBuffer request = ByteBuffer.allocate(Long.BYTES + blocks * ShuffleBlock.BYTES);
        int count = fetch.writeRequest(request.putLong(token));
        if (!channel.trySend(request.flip())) {
          return;
        } else if (fetch.requested(count)) {
          unrequested.remove();
        }
      }
    } catch (Throwable e) {
      end(e);
    }
  }

  @Override
  public void readable(Channel ready) {
    if (storing.compareAndSet(false, true)) {
      threads.storing.execute(this::takeTurn);
    }
  }

  private void takeTurn() {
    // A piece that comes from here on brings another turn.
    storing.set(false);
    for (int i = 0; i < PIECES_PER_TURN && storePiece(); i++) {}
  }

  private synchronized boolean storePiece() {
    try {
      ByteBuffer piece = over || broken != null ? null : channel.borrow();
      if (piece != null) {
        quietTicks = 0;
        decoder.decode(piece);
        channel.release();
      }
      return piece != null;
    } catch (Throwable e) {
      broken = e;
      try {
        threads.client.execute(() -> ended(channel));
      } catch (RejectedExecutionException stopping) {
        // The client's last task ends all connections.
      }
      return false;
    }
  }

  /** An executor that leaves while nothing is asked of it is no failure. */
  @Override
  public synchronized void ended(Channel gone) {
    while (storePiece()) {}
    if (broken != null && channel.state() != Channel.State.FAILED) {
      end(broken);
      return;
    }
    String cause = channel.failure().orElse("it has closed the channel");
    if (cause.contains(TcpWatch.REASON)) {
      // The server has noticed first. A new channel would only run on TCP again.
      end(new Obstacle(TcpWatch.REASON));
    } else {
      end(isIdle() ? null : failure(cause));
    }
  }

  synchronized void tick() {
    quietTicks++;
    ChannelStatus status = channel.status();
    Stall stall = status.stall();
    stalledTicks = stall == null || stall.isBackPressure() ? 0 : stalledTicks + 1;
    if (!settings.withoutRdma() && tcp.staysOnTcp(status)) {
      end(new Obstacle(TcpWatch.REASON));
    } else if (isIdle()) {
      if (exceeds(quietTicks, settings.idleTimeout())) {
        end(null);
      }
    } else if (stall != null
        && settings.fallback()
        && exceeds(stalledTicks, settings.connectTimeout())) {
      // TCP or a shuffle service may get through. If the peer is only paused, Spark waits for it.
      end(failure(stall.cause()));
    } else if (exceeds(quietTicks, settings.networkTimeout().plus(settings.connectTimeout()))) {
      end(failure("it has sent nothing for longer than spark.network.timeout"));
    }
  }

  /** Closes the channel, and leaves the fetches on it to Spark. */
  @SuppressWarnings("FutureReturnValueIgnored")
  synchronized void end(@Nullable Throwable failure) {
    if (over) {
      return;
    }
    over = true;
    unrequested.clear();
    if (failure == null) {
      channel.closeAsync();
      onEnd.accept(null);
      return;
    }
    String cause = Log.describe(failure);
    // The peer is marked first, so that a task which hears of the failure does not dial it again.
    try {
      onEnd.accept(failure);
    } finally {
      decoder.handOver(cause);
      channel.abort(cause);
    }
  }

  private static RdmaException failure(String cause) {
    return new RdmaException(RdmaException.Kind.FAILED, cause);
  }

  private static boolean exceeds(long ticks, Duration limit) {
    return ticks > limit.dividedBy(DomainThread.TICK);
  }
}
