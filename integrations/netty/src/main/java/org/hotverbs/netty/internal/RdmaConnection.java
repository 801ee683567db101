package org.hotverbs.netty.internal;

import io.netty.channel.EventLoop;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelHandler;
import org.hotverbs.channel.ChannelStream;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * A Hotverbs channel. Its handler is told only of changes, so this remembers them until Netty asks.
 * The domain is usually that of the Netty channel's own loop; if not, events cross over as tasks.
 */
final class RdmaConnection
    implements Connection, ChannelHandler, ScatteringByteChannel, GatheringByteChannel {
  /** TCP has sent what was just written by the time of a reset, and programs count on that. */
  private static final Duration RESET_GRACE = Duration.ofSeconds(1);

  /** Longer than any close takes. */
  private static final Duration EXIT_DELAY = Duration.ofDays(2);

  private final Channel channel;
  private final ChannelStream stream;
  private final ProgressTask progress;
  private final Runnable release;
  private final Runnable onReadable = this::onReadable;
  private final Runnable onWritable = this::onWritable;
  private final AtomicBoolean closed = new AtomicBoolean();
  private @Nullable Events events;
  private boolean hasInput;
  private boolean watchesReads;
  private boolean isFull;
  private boolean watchesWrites;

  /** It runs {@code release} once the channel has closed. */
  RdmaConnection(Channel channel, ProgressTask progress, Runnable release) {
    this.channel = channel;
    this.progress = progress;
    this.release = release;
    stream = channel.nonBlockingStream();
  }

  @Override
  public void start(Events listener) {
    events = listener;
    channel.setHandler(this);
  }

  @Override
  public ScatteringByteChannel input() {
    return this;
  }

  @Override
  public GatheringByteChannel output() {
    return this;
  }

  @Override
  public void watchReads() {
    if (!watchesReads) {
      watchesReads = true;
      if (hasInput || hasEnded()) {
        loop().execute(onReadable);
      }
    }
  }

  @Override
  public void watchWrites() {
    watchesWrites = true;
    if (!isFull || hasEnded()) {
      loop().execute(onWritable);
    }
  }

  @Override
  public boolean hasEnded() {
    Channel.State state = channel.state();
    return state != Channel.State.OPEN && state != Channel.State.RESUMING;
  }

  @Override
  public void shutdownOutput() throws IOException {
    try {
      channel.shutdownOutput();
    } catch (RdmaException e) {
      // A peer that has closed cleanly wants nothing more anyway.
      if (channel.state() != Channel.State.ENDED) {
        throw new IOException(e.getMessage(), e);
      }
    }
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  public void close(boolean reset) {
    if (closed.getAndSet(true)) {
      return;
    }
    boolean peerLeftFirst = hasEnded();
    channel.setHandler(null);
    // The kernel would deliver a socket's last bytes after the JVM has ended; we need it to stay.
    Future<?> keepJvm = Housekeeping.schedule(() -> {}, EXIT_DELAY);
    (reset ? channel.abortAsync("connection reset", RESET_GRACE) : channel.closeAsync())
        .whenComplete(
            (done, doubt) -> {
              release.run();
              keepJvm.cancel(false);
              if (doubt instanceof RdmaException e) {
                boolean lost = e.kind() == RdmaException.Kind.TIMEOUT && !peerLeftFirst;
                Housekeeping.LOG.log(
                    lost ? Level.WARNING : Level.DEBUG,
                    () -> "closing the connection to " + channel.peer() + ": " + e.getMessage());
              }
            });
    if (!reset) {
      closeStream();
    }
  }

  @Override
  public InetSocketAddress localAddress() {
    return channel.localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return channel.peer();
  }

  @Override
  public Optional<String> device() {
    return Optional.of(channel.device());
  }

  @Override
  public void readable(Channel ready) {
    onReadable();
  }

  @Override
  public void writable(Channel ready) {
    onWritable();
  }

  @Override
  public void ended(Channel over) {
    onReadable();
    onWritable();
  }

  @Override
  public int read(ByteBuffer into) throws IOException {
    // The handler is called again if more is left, unless nothing could be taken.
    hasInput &= !into.hasRemaining();
    try {
      return stream.read(into);
    } catch (ClosedChannelException e) {
      throw closedBeneath(e);
    }
  }

  @Override
  public long read(ByteBuffer[] parts, int first, int count) throws IOException {
    hasInput = false;
    try {
      return stream.read(parts, first, count);
    } catch (ClosedChannelException e) {
      throw closedBeneath(e);
    }
  }

  @Override
  public long read(ByteBuffer[] parts) throws IOException {
    return read(parts, 0, parts.length);
  }

  @Override
  public int write(ByteBuffer from) throws IOException {
    return (int) write(new ByteBuffer[] {from});
  }

  @Override
  public long write(ByteBuffer[] parts) throws IOException {
    return write(parts, 0, parts.length);
  }

  @Override
  public long write(ByteBuffer[] parts, int first, int count) throws IOException {
    long offered = 0;
    for (int i = first; i < first + count; i++) {
      offered += parts[i].remaining();
    }
    long written = stream.write(parts, first, count);
    isFull = written < offered;
    progress.wrote();
    return written;
  }

  @Override
  public boolean isOpen() {
    return stream.isOpen();
  }

  /** A file region that closes its target closes the Netty channel, as it would on NIO. */
  @Override
  public void close() {
    loop().execute(Objects.requireNonNull(events)::closed);
  }

  /** A {@code ByteBuf} would take the original for the clean end of the stream. */
  private static IOException closedBeneath(ClosedChannelException e) {
    return new IOException(
        "the connection was cut, as its Rdma was closed or Hotverbs was stopped", e.getCause());
  }

  /** A stream's close waits for a slow reader. Its result goes to the future that came first. */
  private void closeStream() {
    try {
      stream.close();
    } catch (IOException e) {
      Housekeeping.LOG.log(Level.DEBUG, "cannot close a stream", e);
    }
  }

  private EventLoop loop() {
    return Objects.requireNonNull(events).loop();
  }

  private void onReadable() {
    // Checked again when the task runs, as the channel may have moved to another loop by then.
    if (!loop().inEventLoop()) {
      Loops.run(loop(), onReadable);
      return;
    }
    hasInput = true;
    if (watchesReads) {
      watchesReads = false;
      Objects.requireNonNull(events).readable();
    }
  }

  private void onWritable() {
    if (!loop().inEventLoop()) {
      Loops.run(loop(), onWritable);
      return;
    }
    isFull = false;
    if (watchesWrites) {
      watchesWrites = false;
      Objects.requireNonNull(events).writable();
    }
  }
}
