package org.hotverbs.channel.internal.api;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.System.Logger.Level;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Objects;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStream;
import org.hotverbs.channel.internal.protocol.Gather;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** A channel's bytes, with the conventions and the exceptions of the JDK's channels. */
final class StreamHandle implements ChannelStream {
  private final ChannelHandle channel;

  /** Null if it never waits. */
  private final @Nullable Duration timeout;

  StreamHandle(ChannelHandle channel, @Nullable Duration timeout) {
    this.channel = channel;
    this.timeout = timeout;
  }

  @Override
  public int read(ByteBuffer into) throws IOException {
    return read(into, timeout);
  }

  @Override
  public long read(ByteBuffer[] parts) throws IOException {
    return read(parts, 0, parts.length);
  }

  @Override
  public long read(ByteBuffer[] parts, int first, int count) throws IOException {
    Objects.checkFromIndexSize(first, count, parts.length);
    for (int i = first; i < first + count; i++) {
      requireWritable(parts[i]);
    }
    long total = 0;
    for (int i = first; i < first + count; i++) {
      // Once it has some bytes, the end or a failure is left for the next call.
      int bytes = total == 0 ? read(parts[i], timeout) : channel.receiver.readMore(parts[i]);
      total += bytes;
      if (bytes < 0 || parts[i].hasRemaining()) {
        break;
      }
    }
    return total;
  }

  @Override
  public int write(ByteBuffer from) throws IOException {
    return (int) write(new ByteBuffer[] {from}, 0, 1);
  }

  @Override
  public long write(ByteBuffer[] parts) throws IOException {
    return write(parts, 0, parts.length);
  }

  @Override
  public long write(ByteBuffer[] parts, int first, int count) throws IOException {
    Objects.checkFromIndexSize(first, count, parts.length);
    long length = Gather.remaining(parts, first, count);
    try {
      return channel.sender.write(parts, first, length, timeout);
    } catch (RdmaException | InterruptedException e) {
      throw failure(e, length - Gather.remaining(parts, first, count));
    }
  }

  @Override
  public boolean isOpen() {
    return channel.state() != Channel.State.CLOSED && !channel.closer.isClosing();
  }

  @Override
  public void close() throws IOException {
    if (timeout == null) {
      var unused = channel.closeAsync().exceptionally(this::logDoubt);
      channel.loop.run(channel.closer::startForStream);
      return;
    }
    try {
      channel.loop.run(channel.closer::awaitStream);
      channel.close();
    } catch (RdmaException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private int read(ByteBuffer into, @Nullable Duration limit) throws IOException {
    requireWritable(into);
    if (channel.closer.isClosing()) {
      throw new ClosedChannelException();
    }
    try {
      int bytes = channel.receiver.read(into, limit);
      return bytes == Channel.END ? -1 : bytes;
    } catch (RdmaException | InterruptedException e) {
      throw failure(e, 0);
    }
  }

  private @Nullable Void logDoubt(Throwable doubt) {
    channel.loop.run(
        () ->
            channel.loop.log(Level.WARNING, "closing the " + channel + ": " + doubt.getMessage()));
    return null;
  }

  private IOException failure(Exception cause, long bytesSent) {
    IOException failure;
    if (!(cause instanceof RdmaException own)) {
      Thread.currentThread().interrupt();
      failure = new InterruptedIOException("the thread was interrupted");
    } else if (own.kind() == RdmaException.Kind.TIMEOUT) {
      failure = new SocketTimeoutException(own.getMessage());
    } else {
      failure = isOpen() ? new IOException(own.getMessage()) : new ClosedChannelException();
    }
    if (failure instanceof InterruptedIOException cutShort) {
      cutShort.bytesTransferred = (int) Math.min(Integer.MAX_VALUE, bytesSent);
    }
    failure.initCause(cause);
    return failure;
  }

  private static void requireWritable(ByteBuffer into) {
    if (into.isReadOnly()) {
      throw new IllegalArgumentException("cannot read into a read-only buffer");
    }
  }
}
