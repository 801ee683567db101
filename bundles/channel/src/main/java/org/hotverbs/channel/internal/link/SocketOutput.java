package org.hotverbs.channel.internal.link;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes to one socket, and never waits or drops. What the socket does not take is copied to a
 * backlog, so that no caller's memory is held. Packets wait until the backlog is gone, which keeps
 * it short. Used under the domain's lock.
 */
final class SocketOutput {
  /**
   * A piece and a buffer of packets can be left over. More comes only from answering a peer that
   * does not read.
   */
  private static final int MAX_BACKLOG_BYTES = 1 << 20;

  private final Sockets sockets;
  private final SocketChannel channel;
  private @Nullable ByteBuffer backlog;
  private @Nullable IOException failure;
  private boolean gaveUp;

  SocketOutput(Sockets sockets, SocketChannel channel) {
    this.sockets = sockets;
    this.channel = channel;
  }

  boolean hasBacklog() {
    return backlog != null;
  }

  /** Returns why a write has failed. All later bytes are dropped. */
  @Nullable IOException failure() {
    return failure;
  }

  /** Returns whether that failure is this end's own, so that the socket still works. */
  boolean gaveUp() {
    return gaveUp;
  }

  /** Writes what is in the domain's buffer, and then what remains in another. */
  void write(@Nullable ByteBuffer more) {
    ByteBuffer out = sockets.out.flip();
    try {
      if (failure == null && backlog == null && more == null) {
        channel.write(out);
      } else if (failure == null && backlog == null) {
        sockets.pair[0] = out;
        sockets.pair[1] = more;
        channel.write(sockets.pair);
      }
      keep(out);
      if (more != null) {
        keep(more);
      }
    } catch (IOException e) {
      fail(e);
    } catch (OutOfMemoryError e) {
      gaveUp = true;
      fail(FrameSocket.HEAP_FULL);
    } finally {
      sockets.pair[1] = out;
      out.clear();
    }
  }

  /** Writes as much of the backlog as the socket takes. The domain's buffer must be free. */
  void drain() {
    ByteBuffer waiting = Objects.requireNonNull(backlog);
    ByteBuffer out = sockets.out;
    try {
      do {
        int length = Math.min(out.capacity(), waiting.remaining());
        out.clear().put(0, waiting, waiting.position(), length).limit(length);
        waiting.position(waiting.position() + channel.write(out));
      } while (waiting.hasRemaining() && !out.hasRemaining());
      if (!waiting.hasRemaining()) {
        sockets.spareBacklog = waiting;
        backlog = null;
      }
    } catch (IOException e) {
      fail(e);
    } finally {
      out.clear();
    }
  }

  private void keep(ByteBuffer rest) throws IOException {
    if (failure != null || !rest.hasRemaining()) {
      return;
    }
    ByteBuffer kept = backlog;
    int needed = rest.remaining() + (kept == null ? 0 : kept.remaining());
    if (needed > MAX_BACKLOG_BYTES) {
      gaveUp = true;
      throw new IOException("the peer asks for more than it reads");
    }
    if (kept == null || kept.capacity() - kept.limit() < rest.remaining()) {
      ByteBuffer larger = sockets.spareBacklog;
      if (larger == null || larger.capacity() < needed) {
        larger = ByteBuffer.allocate(Integer.highestOneBit(needed) << 1);
      }
      sockets.spareBacklog = null;
      kept = kept == null ? larger.clear().flip() : larger.clear().put(kept).flip();
    }
    int end = kept.limit();
    backlog = kept.limit(end + rest.remaining()).put(end, rest, rest.position(), rest.remaining());
  }

  private void fail(IOException cause) {
    failure = cause;
    backlog = null;
  }
}
