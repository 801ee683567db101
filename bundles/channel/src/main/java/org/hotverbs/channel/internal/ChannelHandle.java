package org.hotverbs.channel.internal;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Memory;
import org.hotverbs.channel.Window;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The application's side of a channel: its blocking, polling and future calls. */
final class ChannelHandle implements Channel {
  private static final String NO_CREDIT = "the peer took too few messages to make room";
  private static final String NO_MESSAGE = "no message came";

  private final Connection connection;
  private final Hub hub;
  private final Executor futures;
  private final ArrayDeque<Promise<Void>> sends = new ArrayDeque<>(1);
  private final ArrayDeque<Promise<@Nullable ByteBuffer>> receives = new ArrayDeque<>(1);
  private boolean endReported;

  ChannelHandle(Connection connection) {
    this.connection = connection;
    hub = connection.hub;
    futures = new InOrder(hub.workers);
  }

  @Override
  public void send(ByteBuffer message, Duration timeout) throws InterruptedException {
    hub.lock();
    try {
      if (!add(message)
          && !hub.await(connection.changes, () -> add(message), Nanos.after(timeout))) {
        throw timeout(NO_CREDIT, timeout);
      }
    } finally {
      hub.unlock();
    }
  }

  @Override
  public boolean trySend(ByteBuffer message) {
    hub.lock();
    try {
      if (add(message)) {
        return true;
      }
      hub.poll();
      return add(message);
    } finally {
      hub.unlock();
    }
  }

  @Override
  public CompletableFuture<Void> sendAsync(ByteBuffer message, Duration timeout) {
    requireShortEnough(message);
    Promise<Void> promise = new Promise<>(futures);
    promise.message = message;
    return enqueue(promise, sends, timeout, NO_CREDIT);
  }

  @Override
  public void flush(Duration timeout) throws InterruptedException {
    hub.lock();
    try {
      if (!awaitDelivery(Nanos.after(timeout))) {
        throw connection.isLive()
            ? timeout("the peer did not take all messages", timeout)
            : refusal();
      }
    } finally {
      hub.unlock();
    }
  }

  @Override
  public @Nullable ByteBuffer receive(Duration timeout) throws InterruptedException {
    hub.lock();
    try {
      return fill(bufferFor(awaitMessage(timeout)));
    } finally {
      hub.unlock();
    }
  }

  @Override
  public int receive(ByteBuffer into, Duration timeout) throws InterruptedException {
    hub.lock();
    try {
      return take(awaitMessage(timeout), into);
    } finally {
      hub.unlock();
    }
  }

  @Override
  public int poll(ByteBuffer into) {
    hub.lock();
    try {
      if (nextLength() == NONE) {
        hub.poll();
      }
      return take(nextLength(), into);
    } finally {
      hub.unlock();
    }
  }

  @Override
  public CompletableFuture<@Nullable ByteBuffer> receiveAsync(Duration timeout) {
    return enqueue(new Promise<@Nullable ByteBuffer>(futures), receives, timeout, NO_MESSAGE);
  }

  @Override
  public Window offer(ByteBuffer buffer) {
    if (!buffer.isDirect() || !buffer.hasRemaining()) {
      throw new IllegalArgumentException(
          "give a direct buffer with bytes remaining: buffer=" + buffer);
    }
    return hub.get(
        () -> {
          requireLive();
          if (connection.exchange.offers.count() - connection.exchange.outbox.windows()
              >= Offers.MAX_OPEN - 1) {
            throw new RdmaException(
                RdmaException.Kind.EXHAUSTED,
                "the channel has " + (Offers.MAX_OPEN - 1) + " windows open; close some");
          }
          return connection.exchange.offers.open(buffer);
        });
  }

  @Override
  public CompletableFuture<Void> read(
      int key, long offset, Memory into, int intoOffset, int length) {
    Promise<Void> promise = new Promise<>(futures);
    promise.claim();
    hub.locked(
        () -> {
          Registered memory = Registered.checked(hub, into, intoOffset, length);
          if (connection.isLive()) {
            connection.pull(
                key, offset, memory, intoOffset, length, failure -> settle(promise, failure));
          } else {
            promise.fail(refusal());
          }
        });
    return promise;
  }

  @Override
  public int maxMessageBytes() {
    return connection.peerMaxMessageBytes;
  }

  @Override
  public State state() {
    return connection.state;
  }

  @Override
  public Optional<String> failure() {
    return Optional.ofNullable(connection.failure);
  }

  @Override
  public InetSocketAddress peer() {
    return connection.peer;
  }

  @Override
  public String device() {
    return connection.device;
  }

  @Override
  public long failovers() {
    return hub.get(() -> connection.failovers);
  }

  @Override
  public void abort(String reason) {
    hub.locked(() -> connection.end(State.CLOSED, null, new Frame.Failed(reason)));
  }

  @Override
  public void close() {
    RdmaException doubt =
        hub.get(() -> closeBy(Nanos.after(connection.endpoint.options.timeout())));
    if (doubt != null) {
      throw doubt;
    }
  }

  @Override
  public String toString() {
    return "channel to " + peer() + " on " + device() + ": " + state();
  }

  /** Returns news of messages that may not have arrived, if any. Needs the lock. */
  @Nullable RdmaException closeBy(long deadline) {
    if (connection.state == State.CLOSED) {
      return null;
    }
    boolean delivered = false;
    try {
      // Others may send while this waits.
      while (!delivered && awaitDelivery(deadline)) {
        delivered = connection.exchange.outbox.isDelivered();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    String why =
        connection.isLive()
            ? "the peer did not take them in time"
            : connection.refusal().getMessage();
    RdmaException.Kind kind =
        connection.isLive() ? RdmaException.Kind.TIMEOUT : connection.refusal().kind();
    boolean news = !delivered && !endReported && connection.state != State.CLOSED;
    connection.end(
        State.CLOSED,
        null,
        delivered
            ? connection.exchange.goodbye()
            : new Frame.Failed("it closed the channel before all its messages were taken"));
    return news ? new RdmaException(kind, "the last messages may not have arrived: " + why) : null;
  }

  void serveFutures() {
    while (!sends.isEmpty() && serveSend(sends.element())) {
      sends.remove();
    }
    while (!receives.isEmpty() && serveReceive(receives.element())) {
      receives.remove();
    }
  }

  private boolean serveSend(Promise<Void> promise) {
    try {
      requireLive();
      ByteBuffer message = Objects.requireNonNull(promise.message);
      if (!promise.isClaimed() && !connection.exchange.outbox.hasRoom(message.remaining())) {
        return false;
      }
      if (promise.claim()) {
        settle(promise, addOrFailure(message));
      }
    } catch (RdmaException e) {
      if (promise.claim()) {
        promise.fail(e);
      }
    }
    return true;
  }

  private @Nullable RuntimeException addOrFailure(ByteBuffer message) {
    try {
      return connection.exchange.outbox.add(message)
          ? null
          : new IllegalStateException("the buffer was changed while its send waited");
    } catch (RuntimeException e) {
      return e;
    }
  }

  private boolean serveReceive(Promise<@Nullable ByteBuffer> promise) {
    try {
      int length = peek();
      if (length == NONE) {
        return false;
      }
      // Allocated first, so that the future can still fail for want of memory.
      ByteBuffer message = promise.isClaimed() ? null : bufferFor(length);
      if (promise.claim()) {
        promise.succeed(fill(message));
      }
    } catch (RdmaException e) {
      if (promise.claim()) {
        promise.fail(e);
      }
    }
    return true;
  }

  private static void settle(Promise<Void> promise, @Nullable RuntimeException failure) {
    if (failure == null) {
      promise.succeed(null);
    } else {
      promise.fail(failure);
    }
  }

  private <T extends @Nullable Object> Promise<T> enqueue(
      Promise<T> promise, Queue<Promise<T>> queue, Duration timeout, String what) {
    Objects.requireNonNull(timeout, "timeout");
    hub.locked(
        () -> {
          queue.add(promise);
          serveFutures();
          connection.changed();
          promise.expire(hub, timeout, what, queue);
          hub.rails.takeOver();
        });
    return promise;
  }

  private boolean add(ByteBuffer message) {
    requireLive();
    requireShortEnough(message);
    if (!sends.isEmpty()) {
      serveFutures(); // The first may have timed out.
    }
    if (!sends.isEmpty() || !connection.exchange.outbox.add(message)) {
      return false;
    }
    connection.changed();
    return true;
  }

  private boolean awaitDelivery(long deadline) throws InterruptedException {
    if (!hub.await(connection.changes, sends::isEmpty, deadline)) {
      return false;
    }
    BooleanSupplier delivered = connection.exchange.outbox.awaitAll();
    if (!delivered.getAsBoolean()) {
      connection.exchange.sendHeader();
      hub.await(
          connection.changes, () -> delivered.getAsBoolean() || !connection.isLive(), deadline);
    }
    return delivered.getAsBoolean();
  }

  private int awaitMessage(Duration timeout) throws InterruptedException {
    if (nextLength() == NONE
        && !hub.await(connection.changes, () -> nextLength() != NONE, Nanos.after(timeout))) {
      throw timeout(NO_MESSAGE, timeout);
    }
    return nextLength();
  }

  /** Returns the length of the next message that no future waits for. */
  private int nextLength() {
    return receives.isEmpty() ? peek() : NONE;
  }

  private int peek() {
    int length = connection.state == State.CLOSED ? NONE : inbox().nextLength();
    if (length != NONE || connection.isLive()) {
      return length;
    } else if (connection.state == State.ENDED) {
      return END;
    }
    throw refusal();
  }

  private int take(int length, ByteBuffer into) {
    if (length > into.remaining() || into.isReadOnly()) {
      throw new IllegalArgumentException(
          "the next message needs a larger, writable buffer, and stays queued: length="
              + length
              + " remaining="
              + into.remaining());
    }
    if (length >= 0) {
      inbox().moveTo(into);
    }
    return length;
  }

  private static @Nullable ByteBuffer bufferFor(int length) {
    try {
      return length == END ? null : ByteBuffer.allocate(length);
    } catch (OutOfMemoryError e) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED,
          "the heap has no room for the next message, which stays queued; raise -Xmx, or receive into a direct buffer: length="
              + length,
          e);
    }
  }

  private @Nullable ByteBuffer fill(@Nullable ByteBuffer message) {
    if (message == null) {
      return null;
    }

    inbox().moveTo(message);
    return message.flip();
  }

  private OwnInbox inbox() {
    if (connection.inbox instanceof OwnInbox own) {
      return own;
    }
    throw new RdmaException(
        RdmaException.Kind.WRONG_STATE,
        "this channel's messages go to a shared receive context: poll its arrival queue");
  }

  private void requireShortEnough(ByteBuffer message) {
    if (message.remaining() > maxMessageBytes()) {
      throw new IllegalArgumentException(
          "the message is longer than the peer takes; split it, or raise maxMessageBytes there: length="
              + message.remaining()
              + " limit="
              + maxMessageBytes());
    }
  }

  private void requireLive() {
    if (!connection.isLive()) {
      throw refusal();
    }
  }

  private RdmaException refusal() {
    endReported = true;
    return connection.refusal();
  }

  private RdmaException timeout(String what, Duration timeout) {
    return Nanos.timeout(
        connection.state == State.RESUMING ? "the channel did not resume" : what, timeout);
  }
}
