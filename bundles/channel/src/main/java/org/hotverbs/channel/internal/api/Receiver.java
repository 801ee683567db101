package org.hotverbs.channel.internal.api;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.receive.OwnInbox;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** A channel's receiving calls, in their three styles. Each takes the lock unless it says so. */
final class Receiver {
  private static final String NO_MESSAGE = "no message came";
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  /** A receive that waits: for a buffer of its own, or with the caller's. */
  private abstract class PendingReceive<T extends @Nullable Object> extends Promise<T> {
    final LinkedQueue.Node<PendingReceive<?>> node = new LinkedQueue.Node<>(this);

    PendingReceive() {
      super(channel.completions);
    }

    /** Returns the memory for a message, or null at the end. */
    abstract @Nullable ByteBuffer placeFor(int length);

    abstract @Nullable T resultOf(@Nullable ByteBuffer filled, int length);
  }

  private final ChannelHandle channel;
  private final Connection connection;
  private final DomainLoop loop;
  private final @Nullable OwnInbox own;
  private final LinkedQueue<PendingReceive<?>> pending = new LinkedQueue<>();
  private final BooleanSupplier hasNext = this::hasNext;

  /** The handler has been told of the next message, and the application has not taken it. */
  private boolean announced;

  /** The stream was closed, so what comes is dropped, and nothing after the gap may be read. */
  private boolean dropping;

  Receiver(ChannelHandle channel) {
    this.channel = channel;
    connection = channel.connection;
    loop = channel.loop;
    own = connection.protocol.inbox instanceof OwnInbox inbox ? inbox : null;
  }

  @Nullable ByteBuffer receive(Duration timeout) throws InterruptedException {
    loop.lock();
    try {
      return fill(bufferFor(awaitNext(timeout)));
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  int receive(ByteBuffer into, Duration timeout) throws InterruptedException {
    loop.lock();
    try {
      return take(awaitNext(timeout), into);
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  int poll(ByteBuffer into) {
    loop.lock();
    try {
      return take(pollNext(), into);
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  /**
   * Takes the bytes that are here, whichever messages they belong to, and returns their number or
   * {@link Channel#END}. With a timeout it waits for the first byte.
   */
  int read(ByteBuffer into, @Nullable Duration timeout) throws InterruptedException {
    loop.lock();
    try {
      if (!into.hasRemaining()) {
        return 0;
      } else if (timeout != null) {
        return awaitBytes(into, timeout);
      }
      int length = pollNext();
      return length >= 0 ? drain(into) : length == Channel.END ? length : 0;
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  /** Goes on with a read. It neither polls nor fails. */
  int readMore(ByteBuffer into) {
    loop.lock();
    try {
      return drain(into);
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  int nextLength() {
    loop.lock();
    try {
      return pollNext();
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  int nextLength(Duration timeout) throws InterruptedException {
    loop.lock();
    try {
      return awaitNext(timeout);
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  @Nullable ByteBuffer borrow() {
    loop.lock();
    try {
      return pollNext() >= 0 ? inbox().lend() : null;
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  void release() {
    loop.lock();
    try {
      if (connection.state() != Channel.State.CLOSED) {
        if (!inbox().isLent()) {
          throw new RdmaException(
              RdmaException.Kind.WRONG_STATE, "no message is borrowed: call borrow() first");
        }
        inbox().removeFirst();
        taken();
        if (!pending.isEmpty()) {
          connection.changed();
        }
      }
    } finally {
      loop.runTasksAndUnlock();
    }
  }

  CompletableFuture<@Nullable ByteBuffer> receiveAsync(Duration timeout) {
    return start(
        new PendingReceive<@Nullable ByteBuffer>() {
          @Override
          @Nullable ByteBuffer placeFor(int length) {
            return bufferFor(length);
          }

          @Override
          @Nullable ByteBuffer resultOf(@Nullable ByteBuffer filled, int length) {
            return filled == null ? null : filled.flip();
          }
        },
        timeout);
  }

  CompletableFuture<Integer> receiveAsync(ByteBuffer into, Duration timeout) {
    Objects.requireNonNull(into, "into");
    return start(
        new PendingReceive<Integer>() {
          @Override
          @Nullable ByteBuffer placeFor(int length) {
            requireRoom(length, into);
            return length == Channel.END ? null : into;
          }

          @Override
          Integer resultOf(@Nullable ByteBuffer filled, int length) {
            return length;
          }
        },
        timeout);
  }

  private <T extends @Nullable Object> CompletableFuture<T> start(
      PendingReceive<T> receive, Duration timeout) {
    Objects.requireNonNull(timeout, "timeout");
    loop.run(
        () -> {
          if (!pending.isEmpty() || !serve(receive)) {
            receive.whenGivenUp(connection::changed);
            receive.waitAt(receive.node, timeout, () -> channel.unlessResuming(NO_MESSAGE));
            pending.add(receive.node);
          }
        });
    return receive;
  }

  /** Completes the futures that have a message now. Needs the lock. */
  void serve() {
    for (PendingReceive<?> next = pending.peek();
        next != null && serve(next);
        next = pending.peek()) {}
    if (dropping && own != null) {
      drop(own);
    }
  }

  /** Drops all messages from the next step on. Needs the lock. */
  void startDropping() {
    dropping = true;
  }

  /** Returns whether a message or the end is there that the handler has not heard of. */
  boolean hasBecomeReadable() {
    return !announced
        && !dropping
        && own != null
        && pending.isEmpty()
        && connection.state() != Channel.State.CLOSED
        && !own.isLent()
        && (own.isReadable() || isAtEnd(own));
  }

  void setAnnounced(boolean value) {
    announced = value;
  }

  private <T extends @Nullable Object> boolean serve(PendingReceive<T> promise) {
    try {
      int length =
          inbox().isLent() && connection.state() != Channel.State.CLOSED ? Channel.NONE : peek();
      if (length == Channel.NONE) {
        return false;
      }
      // Allocated first, so that the future can still fail for want of memory.
      ByteBuffer place = promise.placeFor(length);
      promise.leaveQueue();
      if (!promise.claim()) {
        return true;
      }
      if (place != null) {
        inbox().moveTo(place);
        taken();
      }
      if (promise.hasWaited()) {
        promise.settle(promise.resultOf(place, length), null);
      } else {
        promise.succeedUnseen(promise.resultOf(place, length));
      }
    } catch (RdmaException | IllegalArgumentException e) {
      promise.failIfUnclaimed(e);
    }
    return true;
  }

  private void drop(OwnInbox inbox) {
    try {
      while (connection.isLive() && !inbox.isLent() && inbox.nextLength() != Channel.NONE) {
        inbox.removeFirst();
      }
    } catch (RdmaException noMemory) {
      // The message stays at its sender, and the close has its deadline.
    }
  }

  private int pollNext() {
    int length = next();
    if (length == Channel.NONE) {
      channel.pollDevice();
      length = next();
    }
    return length;
  }

  /** Empty messages give no bytes, and must not put the deadline off. */
  private int awaitBytes(ByteBuffer into, Duration timeout) throws InterruptedException {
    long deadline = Deadlines.after(timeout);
    do {
      int bytes = awaitNext(timeout, deadline) == Channel.END ? Channel.END : drain(into);
      if (bytes != 0) {
        return bytes;
      }
    } while (Deadlines.until(deadline) > 0);
    throw Deadlines.timeout("no bytes came", timeout);
  }

  private int awaitNext(Duration timeout) throws InterruptedException {
    return hasNext() ? next() : awaitNext(timeout, Deadlines.after(timeout));
  }

  private int awaitNext(Duration timeout, long deadline) throws InterruptedException {
    if (!hasNext() && !channel.waiters.await(hasNext, deadline)) {
      throw Deadlines.timeout(
          channel.unlessResuming(
              connection.receiveLease.isWaiting()
                  ? "the domain's memory budget had no room for the next message"
                  : NO_MESSAGE),
          timeout);
    }
    return next();
  }

  private boolean hasNext() {
    return next() != Channel.NONE;
  }

  /** Returns the length of the next message that no future waits for. */
  private int next() {
    return pending.isEmpty() ? peek() : Channel.NONE;
  }

  private int peek() {
    if (connection.state() == Channel.State.CLOSED) {
      throw channel.refusal();
    } else if (dropping) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the channel was closed");
    }
    OwnInbox inbox = inbox();
    if (inbox.isLent()) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE, "a message is borrowed: call release() first");
    }
    int length;
    try {
      length = inbox.nextLength();
    } catch (RdmaException noMemory) {
      announced = false;
      // A handler is called again once another attempt has worked or failed.
      new Task(loop, connection::changed).scheduleAfter(RETRY_NANOS);
      throw noMemory;
    }
    if (length != Channel.NONE) {
      return length;
    } else if (isAtEnd(inbox)) {
      return Channel.END;
    }
    channel.requireLive();
    announced = false; // A message that was announced may have gone back to its sender.
    return Channel.NONE;
  }

  private boolean isAtEnd(OwnInbox inbox) {
    return connection.state() == Channel.State.ENDED
        || (inbox.isEmpty() && connection.protocol.receives.isFinished());
  }

  private static void requireRoom(int length, ByteBuffer into) {
    if (into.isReadOnly()) {
      throw new IllegalArgumentException(
          "cannot receive into a read-only buffer; the next message stays queued");
    } else if (length > into.remaining()) {
      throw new IllegalArgumentException(
          "the next message needs a larger buffer, and stays queued: length="
              + length
              + " remaining="
              + into.remaining());
    }
  }

  private int take(int length, ByteBuffer into) {
    requireRoom(length, into);
    if (length >= 0) {
      inbox().moveTo(into);
      taken();
    }
    return length;
  }

  private int drain(ByteBuffer into) {
    int bytes = pending.isEmpty() && !dropping ? inbox().drainTo(into) : 0;
    taken();
    return bytes;
  }

  private @Nullable ByteBuffer fill(@Nullable ByteBuffer message) {
    if (message == null) {
      return null;
    }
    inbox().moveTo(message);
    taken();
    return message.flip();
  }

  private void taken() {
    announced = false;
    channel.events.update();
  }

  private static @Nullable ByteBuffer bufferFor(int length) {
    try {
      return length == Channel.END ? null : ByteBuffer.allocate(length);
    } catch (OutOfMemoryError e) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED,
          "the heap has no room for the next message, which stays queued; raise -Xmx, or receive into a direct buffer: length="
              + length,
          e);
    }
  }

  private OwnInbox inbox() {
    if (own == null) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE,
          "this channel's messages go to a shared receive context: poll its arrival queue");
    }
    return own;
  }
}
