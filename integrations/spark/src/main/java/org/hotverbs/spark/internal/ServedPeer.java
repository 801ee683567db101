package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelHandler;
import org.jspecify.annotations.Nullable;

/**
 * An executor that fetches from this one. It takes turns with the others on the server's reading
 * threads, and is on one of them at a time.
 */
final class ServedPeer implements ChannelHandler {
  /** Enough that reading one piece overlaps with moving others. */
  private static final int MAX_PIECES_UNDER_WAY = 4;

  /** The channel's own silence timeout ends a wait for a peer that has gone. */
  private static final Duration FOR_EVER = Duration.ofDays(1);

  final Channel channel;
  final TcpWatch tcp = new TcpWatch();
  private final BlockServer server;
  private final BlockEncoder encoder;
  private final AtomicInteger wakeups = new AtomicInteger();
  private final AtomicInteger underWay = new AtomicInteger();
  private volatile boolean ended;

  ServedPeer(BlockServer server, Channel channel, BlockEncoder encoder) {
    this.server = server;
    this.channel = channel;
    this.encoder = encoder;
  }

  @Override
  public void readable(Channel ready) {
    wake();
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  public void ended(Channel over) {
    ended = true;
    channel.closeAsync();
    server.forget(this);
    wake();
  }

  /** A peer that waits for nothing sees an ordinary end, and so logs no warning. */
  void stop() {
    if (underWay.get() > 0 || wakeups.get() > 0) {
      channel.abort("the executor has stopped");
    }
    ended(channel);
  }

  private void wake() {
    if (wakeups.getAndIncrement() == 0) {
      server.readers.execute(this::takeTurn);
    }
  }

  private void takeTurn() {
    int seen = wakeups.get();
    try {
      for (int sent = 0; !ended && sent < MAX_PIECES_UNDER_WAY && sendPiece(); sent++) {}
      if (ended) {
        encoder.close();
      }
    } catch (Throwable e) {
      giveUp(e);
    } finally {
      if (wakeups.addAndGet(-seen) != 0) {
        server.readers.execute(this::takeTurn);
      }
    }
  }

  /** Each piece that it sends brings another turn. */
  private boolean sendPiece() throws IOException {
    int most = server.pieces.isScarce() ? 1 : MAX_PIECES_UNDER_WAY;
    if (underWay.get() >= most || (encoder.isIdle() && !takeRequest())) {
      return false;
    }
    // Paused peers can hold every slot. The others then get small messages, which need none.
    PiecePool.Slot slot = server.pieces.take();
    boolean handedOn = false;
    try {
      ByteBuffer piece =
          slot == null ? ByteBuffer.allocate(Channel.MAX_EAGER_BYTES) : slot.bytes().clear();
      server.metrics.servedBytes.inc(encoder.fill(piece));
      CompletableFuture<Void> sent =
          slot == null
              ? channel.sendAsync(piece.flip(), FOR_EVER)
              : channel.sendAsync(slot.memory(), slot.offset(), piece.position(), FOR_EVER);
      underWay.incrementAndGet();
      handedOn = true;
      var unused = sent.whenComplete((done, failure) -> pieceEnded(slot, failure));
      return true;
    } finally {
      if (!handedOn && slot != null) {
        server.pieces.give(slot);
      }
    }
  }

  private boolean takeRequest() throws IOException {
    int length = channel.nextLength();
    if (length < 0) {
      return false;
    }
    ByteBuffer request = ByteBuffer.allocate(length);
    channel.poll(request);
    encoder.start(request.flip());
    return true;
  }

  private void pieceEnded(PiecePool.@Nullable Slot slot, @Nullable Throwable failure) {
    if (slot != null) {
      server.pieces.give(slot);
    }
    underWay.decrementAndGet();
    if (failure != null) {
      giveUp(failure);
    }
    wake();
  }

  /** The peer learns the reason, and fetches the rest through Spark. */
  private void giveUp(Throwable failure) {
    Channel.State state = channel.state();
    ended = true;
    if (state == Channel.State.OPEN || state == Channel.State.RESUMING) {
      String reason = Log.describe(failure);
      channel.abort(reason);
      LOG.warn("cannot serve shuffle blocks to {}: {}", channel.peer(), reason);
    }
  }
}
