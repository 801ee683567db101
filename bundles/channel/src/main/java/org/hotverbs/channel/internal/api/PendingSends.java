package org.hotverbs.channel.internal.api;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.memory.MemoryHandle;
import org.hotverbs.channel.internal.protocol.SendStream;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The messages of a channel's futures, in order, until each has room. Used under the domain's lock.
 */
final class PendingSends {
  /** A message that waits for room: the bytes of a buffer, or a range of registered memory. */
  private final class PendingSend extends Promise<Void> {
    final LinkedQueue.Node<PendingSend> node = new LinkedQueue.Node<>(this);
    final @Nullable ByteBuffer message;
    final @Nullable MemoryHandle memory;
    final int offset;
    final int length;

    PendingSend(
        @Nullable ByteBuffer message, @Nullable MemoryHandle memory, int offset, int length) {
      super(channel.completions);
      this.message = message;
      this.memory = memory;
      this.offset = offset;
      this.length = length;
    }
  }

  private final ChannelHandle channel;
  private final Connection connection;
  private final SendStream stream;
  private final Runnable requireOpenOutput;
  private final Supplier<String> whatIsMissing;
  private final LinkedQueue<PendingSend> queue = new LinkedQueue<>();

  PendingSends(ChannelHandle channel, Runnable requireOpenOutput, Supplier<String> whatIsMissing) {
    this.channel = channel;
    this.requireOpenOutput = requireOpenOutput;
    this.whatIsMissing = whatIsMissing;
    connection = channel.connection;
    stream = connection.protocol.sends;
  }

  CompletableFuture<Void> add(ByteBuffer message, Duration timeout) {
    return enqueue(new PendingSend(message, null, 0, message.remaining()), timeout);
  }

  CompletableFuture<Void> add(MemoryHandle memory, int offset, int length, Duration timeout) {
    return Packet.isLarge(length)
        ? enqueue(new PendingSend(null, memory, offset, length), timeout)
        : add(memory.region.bytes().slice(offset, length), timeout);
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  /** Adds to the stream those that now have room. */
  void serve() {
    for (PendingSend send = queue.peek(); send != null && serve(send); send = queue.peek()) {}
  }

  private PendingSend enqueue(PendingSend send, Duration timeout) {
    try {
      requireOpenOutput.run();
    } catch (RdmaException e) {
      send.failIfUnclaimed(e);
      return send;
    }
    if (!queue.isEmpty() || !serve(send)) {
      // One that gives up must not keep a shorter one behind it waiting.
      send.whenGivenUp(connection::changed);
      send.waitAt(send.node, timeout, whatIsMissing);
      queue.add(send.node);
    }
    return send;
  }

  /** Returns whether the send has left the queue. */
  private boolean serve(PendingSend send) {
    try {
      channel.requireLive();
      if (send.memory != null) {
        send.memory.region.requireOpen();
        if (!connection.protocol.register(send.memory.region)
            || !stream.makeRoomForRecord(send.length)) {
          return false;
        }
      } else if (!stream.makeRoom(send.length, true)) {
        return false;
      }
    } catch (RdmaException | OutOfMemoryError e) {
      send.failIfUnclaimed(Failures.of("cannot send", e));
      return true;
    }
    send.leaveQueue();
    if (send.claim()) {
      commit(send);
    }
    return true;
  }

  private void commit(PendingSend send) {
    ByteBuffer message = send.message;
    if (send.memory != null) {
      stream.addInPlace(
          send.memory.region, send.offset, send.length, failure -> send.settle(null, failure));
      connection.changed();
    } else if (message != null && message.remaining() == send.length) {
      stream.add(message, send.length);
      connection.changed();
      if (send.hasWaited()) {
        send.settle(null, null);
      } else {
        send.succeedUnseen(null);
      }
    } else {
      send.settle(null, new IllegalStateException("the buffer was changed while its send waited"));
    }
  }
}
