package org.hotverbs.channel.internal.api;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelHandler;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.ChannelStream;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Memory;
import org.hotverbs.channel.Window;
import org.hotverbs.channel.internal.link.DeviceRegion;
import org.hotverbs.channel.internal.link.Span;
import org.hotverbs.channel.internal.loop.CompletionPoller;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Readiness;
import org.hotverbs.channel.internal.loop.WaitQueue;
import org.hotverbs.channel.internal.memory.MemoryHandle;
import org.hotverbs.channel.internal.protocol.RemoteReads;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.channel.internal.tls.Identity;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The application's side of a channel. It passes each call to the part that serves it. */
public final class ChannelHandle implements Channel, Connection.Client {
  final Connection connection;
  final DomainLoop loop;
  final WaitQueue waiters;
  final CompletionOrder completions;
  final Sender sender;
  final Receiver receiver;
  final Closer closer;
  final HandlerEvents events;

  private final Endpoint endpoint;
  private boolean endReported;

  public ChannelHandle(
      Endpoint endpoint, Connection connection, CompletionOrder completions, Readiness readiness) {
    this.endpoint = endpoint;
    this.connection = connection;
    this.completions = completions;
    loop = connection.endpoint.services().loop;
    waiters = WaitQueue.forChannel(loop, connection::poller, connection::bulkBytes);
    completions.letCallersWaitOn(waiters);
    sender = new Sender(this);
    receiver = new Receiver(this);
    closer = new Closer(this);
    events = new HandlerEvents(this, readiness);
  }

  @Override
  public void send(ByteBuffer message, Duration timeout) throws InterruptedException {
    sender.send(message, timeout);
  }

  @Override
  public void send(ByteBuffer[] parts, int first, int count, Duration timeout)
      throws InterruptedException {
    sender.send(parts, first, count, timeout);
  }

  @Override
  public boolean trySend(ByteBuffer message) {
    return sender.trySend(message);
  }

  @Override
  public boolean trySend(ByteBuffer[] parts, int first, int count) {
    return sender.trySend(parts, first, count);
  }

  @Override
  public CompletableFuture<Void> sendAsync(ByteBuffer message, Duration timeout) {
    return sender.sendAsync(message, timeout);
  }

  @Override
  public CompletableFuture<Void> sendAsync(Memory from, int offset, int length, Duration timeout) {
    return sender.sendAsync(from, offset, length, timeout);
  }

  @Override
  public void flush(Duration timeout) throws InterruptedException {
    sender.flush(timeout);
  }

  @Override
  public void shutdownOutput() {
    sender.shutdownOutput();
  }

  @Override
  public @Nullable ByteBuffer receive(Duration timeout) throws InterruptedException {
    return receiver.receive(timeout);
  }

  @Override
  public int receive(ByteBuffer into, Duration timeout) throws InterruptedException {
    return receiver.receive(into, timeout);
  }

  @Override
  public int poll(ByteBuffer into) {
    return receiver.poll(into);
  }

  @Override
  public CompletableFuture<@Nullable ByteBuffer> receiveAsync(Duration timeout) {
    return receiver.receiveAsync(timeout);
  }

  @Override
  public CompletableFuture<Integer> receiveAsync(ByteBuffer into, Duration timeout) {
    return receiver.receiveAsync(into, timeout);
  }

  @Override
  public int nextLength() {
    return receiver.nextLength();
  }

  @Override
  public int nextLength(Duration timeout) throws InterruptedException {
    return receiver.nextLength(timeout);
  }

  @Override
  public @Nullable ByteBuffer borrow() {
    return receiver.borrow();
  }

  @Override
  public void release() {
    receiver.release();
  }

  @Override
  public ChannelStream stream(Duration timeout) {
    return new StreamHandle(this, Objects.requireNonNull(timeout, "timeout"));
  }

  @Override
  public ChannelStream nonBlockingStream() {
    return new StreamHandle(this, null);
  }

  @Override
  public void setHandler(@Nullable ChannelHandler handler) {
    loop.run(() -> events.setHandler(handler));
  }

  @Override
  public Window offer(ByteBuffer buffer) {
    if (!buffer.isDirect() || !buffer.hasRemaining()) {
      throw new IllegalArgumentException(
          "give a direct buffer with bytes remaining: buffer=" + buffer);
    }
    Span span = Span.of(connection.endpoint.services().rdma, buffer);
    return loop.call(() -> open(new WindowHandle(this, span, null)));
  }

  @Override
  public Window offer(Memory memory) {
    return loop.call(
        () -> {
          MemoryHandle own = usable(memory, 0, 0);
          return open(new WindowHandle(this, own.span, own));
        });
  }

  @Override
  public CompletableFuture<Void> read(
      int key, long offset, Memory into, int intoOffset, int length) {
    return read(RemoteReads.Order.ORDERED, key, offset, into, intoOffset, length);
  }

  @Override
  public CompletableFuture<Void> readUnordered(
      int key, long offset, Memory into, int intoOffset, int length) {
    return read(RemoteReads.Order.UNORDERED, key, offset, into, intoOffset, length);
  }

  @Override
  public int maxMessageBytes() {
    return connection.peerMaxMessageBytes();
  }

  @Override
  public State state() {
    return connection.state();
  }

  @Override
  public Optional<String> failure() {
    return Optional.ofNullable(connection.failure());
  }

  @Override
  public InetSocketAddress peer() {
    return connection.peer();
  }

  @Override
  public Optional<Principal> peerPrincipal() {
    return Optional.ofNullable(connection.identity()).map(Identity::principal);
  }

  @Override
  public InetSocketAddress localAddress() {
    return connection.local();
  }

  @Override
  public Endpoint endpoint() {
    return endpoint;
  }

  @Override
  public String device() {
    return connection.device();
  }

  @Override
  public Optional<String> fallback() {
    return Optional.ofNullable(connection.fallback.cause());
  }

  @Override
  public long failovers() {
    return connection.failovers();
  }

  @Override
  public ChannelStatus status() {
    return loop.call(connection::status).get();
  }

  @Override
  public void abort(String reason) {
    Frame lastWords = new Frame.Failed(Objects.requireNonNull(reason, "reason"));
    loop.run(() -> connection.end(State.CLOSED, null, lastWords));
  }

  @Override
  public CompletableFuture<Void> abortAsync(String reason, Duration grace) {
    Objects.requireNonNull(reason, "reason");
    return loop.call(() -> closer.abortAsync(reason, Deadlines.after(grace)));
  }

  @Override
  public void close() {
    RdmaException doubt = loop.call(() -> closer.close(closeDeadline()));
    if (doubt != null) {
      throw doubt;
    }
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    return loop.call(() -> closer.closeAsync(closeDeadline()));
  }

  /** Closes some channels side by side, and logs what may not have arrived. Needs the lock. */
  public static void closeAll(List<ChannelHandle> channels, long deadline) {
    channels.forEach(channel -> channel.closer.start(deadline));
    for (ChannelHandle channel : channels) {
      RdmaException doubt = channel.closer.close(deadline);
      if (doubt != null) {
        channel.loop.log(
            Level.WARNING, "closing the channel to " + channel.peer() + ": " + doubt.getMessage());
      }
    }
  }

  @Override
  public String toString() {
    return "channel to " + peer() + " on " + device() + ": " + state();
  }

  @Override
  public Channel channel() {
    return this;
  }

  @Override
  public void beforeTransmit() {
    sender.serve();
    receiver.serve();
    closer.step();
    events.update();
  }

  @Override
  public void afterStep() {
    waiters.signal();
  }

  void pollDevice() {
    loop.runTasks();
    CompletionPoller poller = connection.poller();
    if (poller != null) {
      poller.poll();
    }
  }

  /**
   * Returns the memory, once it is known to hold the range and to suit every link that the channel
   * may use.
   */
  MemoryHandle usable(Memory memory, int offset, int length) {
    MemoryHandle own = MemoryHandle.checked(loop, memory, offset, length);
    if (own.span.bytes() == null && connection.isEncrypted()) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "memory that is given by its address may be an accelerator's on this host, which cannot be encrypted: give a buffer, or turn encryption off");
    } else if (own.span.bytes() == null && !connection.demandsRdma()) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "memory that is given by its address may be an accelerator's on this host, which TCP cannot carry: name the device in ChannelOptions.devices");
    }
    return own;
  }

  void requireLive() {
    if (!connection.isLive()) {
      throw refusal();
    }
  }

  RdmaException refusal() {
    endReported = true;
    return connection.refusal();
  }

  boolean hasReportedEnd() {
    return endReported;
  }

  String unlessResuming(String what) {
    return connection.state() == State.RESUMING ? "the channel did not resume" : what;
  }

  private long closeDeadline() {
    return Deadlines.after(connection.endpoint.options().timeout());
  }

  private Window open(WindowHandle window) {
    Duration timeout = connection.endpoint.options().timeout();
    if (!waiters.awaitUninterruptibly(window::tryOpen, Deadlines.after(timeout))) {
      window.startClosing();
      throw Deadlines.timeout(
          "the driver of " + device() + " did not register the memory", timeout);
    }
    return window;
  }

  private CompletableFuture<Void> read(
      RemoteReads.Order order, int key, long offset, Memory into, int intoOffset, int length) {
    Promise<Void> promise = Promise.committed(completions);
    loop.run(
        () -> {
          DeviceRegion region = usable(into, intoOffset, length).region;
          if (connection.isLive()) {
            connection.protocol.reads.add(
                order,
                key,
                offset,
                region,
                intoOffset,
                length,
                cause -> promise.settle(null, cause));
            connection.changed();
            completions.expectCompletion();
          } else {
            promise.settle(null, refusal());
          }
        });
    return promise;
  }
}
