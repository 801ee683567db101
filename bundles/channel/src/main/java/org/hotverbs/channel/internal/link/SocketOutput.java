package org.hotverbs.channel.internal.link;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.hotverbs.channel.internal.tls.Encryption;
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
      giveUp(FrameSocket.HEAP_FULL);
    } finally {
      sockets.pair[1] = out;
      out.clear();
    }
  }

  /** As {@link #write}, in TLS records. */
  void writeSealed(Encryption encryption, @Nullable ByteBuffer more) {
    ByteBuffer out = sockets.out.flip();
    try {
      RecordBuffers buffers = sockets.records();
      ByteBuffer sealed = buffers.sealedOut.clear();
      ByteBuffer[] sources = buffers.sources;
      sources[0] = out;
      sources[1] = more;
      try {
        while (out.hasRemaining() || encryption.owesRecord()) {
          encryption.seal(sources, 0, more == null ? 1 : 2, sealed);
        }
        // The domain's buffer is free from here on, and takes the records to the socket.
        while (more != null && more.hasRemaining()) {
          int next =
              Math.min(more.remaining(), Encryption.MAX_PLAIN_BYTES) + Encryption.OVERHEAD_BYTES;
          if (sealed.position() + next > out.capacity()) {
            writeAsItIs(sealed.flip());
            sealed.clear();
          }
          encryption.seal(sources, 1, 1, sealed);
        }
      } finally {
        sources[1] = out;
      }
      writeAsItIs(sealed.flip());
    } catch (SSLException e) {
      giveUp(e);
    } catch (OutOfMemoryError e) {
      giveUp(FrameSocket.HEAP_FULL);
    } finally {
      out.clear();
    }
  }

  /** Writes bytes from the heap. The domain's buffer must be free. */
  void writeAsItIs(ByteBuffer bytes) {
    try {
      if (failure == null && backlog == null) {
        writeThroughBuffer(bytes);
      }
      keep(bytes);
    } catch (IOException e) {
      fail(e);
    }
  }

  /** Writes as much of the backlog as the socket takes. The domain's buffer must be free. */
  void drain() {
    ByteBuffer waiting = Objects.requireNonNull(backlog);
    try {
      writeThroughBuffer(waiting);
      if (!waiting.hasRemaining()) {
        sockets.spareBacklog = waiting;
        backlog = null;
      }
    } catch (IOException e) {
      fail(e);
    }
  }

  private void writeThroughBuffer(ByteBuffer bytes) throws IOException {
    ByteBuffer out = sockets.out;
    try {
      for (boolean taken = true; taken && bytes.hasRemaining(); taken = !out.hasRemaining()) {
        int length = Math.min(out.capacity(), bytes.remaining());
        out.clear().put(0, bytes, bytes.position(), length).limit(length);
        bytes.position(bytes.position() + channel.write(out));
      }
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

  private void giveUp(IOException cause) {
    gaveUp = true;
    fail(cause);
  }

  private void fail(IOException cause) {
    failure = cause;
    backlog = null;
  }
}
