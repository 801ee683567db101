package org.hotverbs.channel.internal.api;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.hotverbs.channel.Memory;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.memory.Lease;
import org.hotverbs.channel.internal.protocol.Gather;
import org.hotverbs.channel.internal.protocol.SendStream;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * A channel's sending calls, in their three styles. Each takes the domain's lock unless it says so.
 */
final class Sender {
  private static final int NOT_REFUSED = -1;

  private final ChannelHandle channel;
  private final Connection connection;
  private final DomainLoop loop;
  private final SendStream stream;
  private final PendingSends pending;

  private final Predicate<ByteBuffer> hasRoomFor = message -> makeRoom(message.remaining(), true);
  private final Gather gather = new Gather();
  private final StreamPieces pieces;
  private int refusedLength = NOT_REFUSED;

  /** What a stream's write had left when it was refused, or 0 if a message was. */
  private long refusedStreamBytes;

  /** Why the refused message has got no memory, until the next {@link #trySend} is told. */
  private @Nullable RdmaException shortage;

  private boolean shut;

  Sender(ChannelHandle channel) {
    this.channel = channel;
    connection = channel.connection;
    loop = channel.loop;
    stream = connection.protocol.sends;
    pieces = new StreamPieces(connection);
    pending = new PendingSends(channel, this::requireOpenOutput, this::whatIsMissing);
  }

  void send(ByteBuffer message, Duration timeout) throws InterruptedException {
    loop.lock();
    try {
      if (!hasRoomFor.test(message)
          && !channel.waiters.await(hasRoomFor, message, Deadlines.after(timeout))) {
        throw Deadlines.timeout(whatIsMissing(), timeout);
      }
      stream.add(message, message.remaining());
      connection.stepNow();
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  void send(ByteBuffer[] parts, int first, int count, Duration timeout)
      throws InterruptedException {
    int length = lengthOf(parts, first, count);
    loop.lock();
    try {
      awaitRoom(length, timeout);
      addWhole(parts, first, length);
      connection.stepNow();
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  boolean trySend(ByteBuffer message) {
    int length = message.remaining();
    loop.lock();
    try {
      boolean room = makeRoomWithoutWaiting(length);
      if (room) {
        stream.add(message, length);
        connection.stepNow();
      }
      return room;
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  boolean trySend(ByteBuffer[] parts, int first, int count) {
    int length = lengthOf(parts, first, count);
    loop.lock();
    try {
      boolean room = makeRoomWithoutWaiting(length);
      if (room) {
        addWhole(parts, first, length);
        connection.stepNow();
      }
      return room;
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  /**
   * Sends so many bytes of some buffers, in messages of its own choice, and returns how many it
   * sent. With a timeout that is all of them.
   */
  long write(ByteBuffer[] parts, int first, long length, @Nullable Duration timeout)
      throws InterruptedException {
    long sent = 0;
    // A write that waits lets go of the lock, and so cannot use the shared one.
    Gather source = timeout == null ? gather : new Gather();
    loop.lock();
    try {
      source.start(parts, first);
      requireOpenOutput();
      while (sent < length) {
        int piece =
            timeout == null ? pieceWithRoom(length - sent) : awaitPiece(length - sent, timeout);
        if (piece == 0) {
          break;
        }
        stream.add(source, piece);
        sent += piece;
        // On TCP each step is a system call, so small pieces share one.
        if (connection.isOnTcp() && !Packet.isLarge(piece)) {
          connection.changed();
        } else {
          connection.stepNow();
        }
      }
      return sent;
    } finally {
      source.finish();
      loop.runTasksAndUnlock();
    }
  }

  CompletableFuture<Void> sendAsync(ByteBuffer message, Duration timeout) {
    Objects.requireNonNull(timeout, "timeout");
    requireShortEnough(message.remaining());
    return loop.call(() -> pending.add(message, timeout));
  }

  CompletableFuture<Void> sendAsync(Memory memory, int offset, int length, Duration timeout) {
    Objects.requireNonNull(timeout, "timeout");
    requireShortEnough(length);
    return loop.call(
        () -> pending.add(channel.usable(memory, offset, length), offset, length, timeout));
  }

  void flush(Duration timeout) throws InterruptedException {
    long deadline = Deadlines.after(timeout);
    loop.lock();
    try {
      if (channel.waiters.await(pending::isEmpty, deadline)) {
        SendStream.Mark all = stream.awaitAll();
        channel.waiters.await(() -> stream.isDelivered(all) || !connection.isLive(), deadline);
        if (stream.isDelivered(all)) {
          return;
        }
      }
      channel.requireLive();
      throw Deadlines.timeout(
          channel.unlessResuming("the peer did not take all messages"), timeout);
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  void shutdownOutput() {
    loop.run(
        () -> {
          channel.requireLive();

          shut = true;
          connection.changed();
        });
  }

  /** Adds the messages of futures that now have room. Needs the lock. */
  void serve() {
    pending.serve();
    if (shut && pending.isEmpty()) {
      stream.finish();
    }
  }

  /** Returns whether the peer has all messages, and else asks it to say when. Needs the lock. */
  boolean awaitDelivery() {
    return pending.isEmpty() && stream.isDelivered(stream.awaitAll());
  }

  /** Returns a number that falls as the peer gets what was sent. Needs the lock. */
  long undeliveredBytes() {
    stream.awaitAll();
    return stream.backlog(false);
  }

  /** Returns whether a message that {@link #trySend} refused could be sent now. Needs the lock. */
  boolean hasBecomeWritable() {
    if (refusedLength == NOT_REFUSED
        || !connection.isLive()
        || shut
        || channel.closer.isClosing()) {
      return false;
    }
    try {
      return refusedStreamBytes > 0
          ? makeRoom(pieces.next(refusedStreamBytes), false)
          : shortage != null || makeRoom(refusedLength, false);
    } catch (RdmaException e) {
      shortage = e;
      return true;
    }
  }

  void forgetRefusal() {
    refusedLength = NOT_REFUSED;
  }

  private void addWhole(ByteBuffer[] parts, int first, int length) {
    stream.add(gather.start(parts, first), length);
    gather.finish();
  }

  private void awaitRoom(int length, Duration timeout) throws InterruptedException {
    if (!makeRoom(length, true)
        && !channel.waiters.await(() -> makeRoom(length, true), Deadlines.after(timeout))) {
      throw Deadlines.timeout(whatIsMissing(), timeout);
    }
  }

  /** Returns the length of a stream's next message, or 0 if there is no room for it. */
  private int pieceWithRoom(long left) {
    int piece = pieces.next(left);
    if (!makeRoom(piece, false)) {
      channel.pollDevice();
      piece = pieces.next(left);
      if (!makeRoom(piece, false)) {
        refusedLength = piece;
        refusedStreamBytes = left;
        return 0;
      }
    }
    if (piece >= refusedLength) {
      refusedLength = NOT_REFUSED;
    }
    return piece;
  }

  private int awaitPiece(long left, Duration timeout) throws InterruptedException {
    int piece = pieces.next(left);
    while (!makeRoom(piece, false)) {
      if (!channel.waiters.await(
          () -> makeRoom(pieces.next(left), false), Deadlines.after(timeout))) {
        throw Deadlines.timeout(whatIsMissing(), timeout);
      }
      piece = pieces.next(left);
    }
    return piece;
  }

  private boolean makeRoomWithoutWaiting(int length) {
    RdmaException untold = shortage;
    if (untold != null) {
      shortage = null;
      if (Packet.isLarge(length)) {
        throw untold;
      }
    }
    boolean room =
        Packet.isLarge(length) ? makeRoomAllocatingHere(length) : makeRoom(length, false);
    if (!room) {
      channel.pollDevice();
      room = makeRoom(length, false);
    }
    if (!room) {
      refusedLength = length;
      refusedStreamBytes = 0;
    } else if (length >= refusedLength) {
      refusedLength = NOT_REFUSED;
    }
    return room;
  }

  /** Leaving the allocation to a worker would refuse the first large message of every channel. */
  private boolean makeRoomAllocatingHere(int length) {
    Lease lease = connection.sendLease;
    lease.setCallerAllocates(true);
    try {
      if (makeRoom(length, false)) {
        return true;
      }
    } finally {
      lease.setCallerAllocates(false);
    }
    return lease.allocateOnThisThread() && makeRoom(length, false);
  }

  private boolean makeRoom(int length, boolean verified) {
    requireOpenOutput();
    requireShortEnough(length);
    try {
      return pending.isEmpty() && stream.makeRoom(length, verified);
    } catch (OutOfMemoryError e) {
      throw Failures.of("cannot send", e);
    }
  }

  private String whatIsMissing() {
    return channel.unlessResuming(
        connection.sendLease.isWaiting()
            ? "the domain's memory budget, which other unread messages fill, had no room"
            : "the peer took too few messages to make room");
  }

  private int lengthOf(ByteBuffer[] parts, int first, int count) {
    if (first < 0 || count < 0 || first > parts.length - count) {
      throw new IllegalArgumentException(
          "the parts lie outside their array: first="
              + first
              + " count="
              + count
              + " array="
              + parts.length);
    }
    long length = 0;
    for (int i = first; i < first + count; i++) {
      length += parts[i].remaining();
    }
    requireShortEnough(length);
    return (int) length;
  }

  private void requireShortEnough(long length) {
    if (length > connection.peerMaxMessageBytes()) {
      throw new IllegalArgumentException(
          "the message is longer than the peer takes; split it, or raise maxMessageBytes there: length="
              + length
              + " limit="
              + connection.peerMaxMessageBytes());
    }
  }

  private void requireOpenOutput() {
    channel.requireLive();
    if (shut || channel.closer.isClosing()) {
      throw new RdmaException(
          RdmaException.Kind.CLOSED,
          shut ? "the channel's output was shut down" : "the channel was closed");
    }
  }
}
