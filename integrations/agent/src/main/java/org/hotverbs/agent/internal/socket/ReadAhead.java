package org.hotverbs.agent.internal.socket;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.hotverbs.channel.socket.SocketStream;

/**
 * The bytes that {@code available()} has counted or a selector has promised. Only a read can tell
 * what a stream has.
 */
final class ReadAhead {
  private static final int FIRST_BYTES = 2 << 10;

  /** More than the receive buffer of a socket that nobody reads. */
  private static final int MAX_BYTES = 256 << 10;

  private ByteBuffer bytes = ByteBuffer.allocate(0);
  private volatile boolean hasBytes;

  /** Whether the stream may have had more than these. */
  private boolean hasMore;

  boolean hasBytes() {
    return hasBytes;
  }

  synchronized int read(SocketStream stream, ByteBuffer into) throws IOException {
    if (!hasBytes) {
      return stream.read(into);
    }
    int count = Math.min(bytes.remaining(), into.remaining());
    into.put(bytes.array(), bytes.position(), count);
    hasBytes = bytes.position(bytes.position() + count).hasRemaining();
    if (!hasBytes && bytes.capacity() > FIRST_BYTES) {
      bytes = ByteBuffer.allocate(0);
    }
    try {
      return count
          + (hasMore && !hasBytes && into.hasRemaining() ? Math.max(0, stream.read(into)) : 0);
    } catch (IOException e) {
      return count; // The stream fails in the same way at the next read.
    }
  }

  /** Returns whether a read would find bytes, the end or a failure. */
  synchronized boolean probe(SocketStream stream) {
    if (hasBytes) {
      return true;
    } else if (bytes.capacity() == 0) {
      bytes = ByteBuffer.allocate(FIRST_BYTES);
    }
    try {
      int count = stream.read(bytes.clear());
      hasMore = !bytes.hasRemaining();
      hasBytes = count > 0;
      return count != 0;
    } catch (IOException e) {
      return true;
    } finally {
      bytes.flip();
    }
  }

  /** Returns how many bytes a read would find. */
  synchronized int fill(SocketStream stream) {
    try {
      while (bytes.remaining() < MAX_BYTES && readMore(stream)) {}
    } catch (IOException e) {
      // The stream fails in the same way when the program reads.
    }
    hasMore = true;
    hasBytes = bytes.hasRemaining();
    return bytes.remaining();
  }

  /** Returns whether the stream filled all the room. */
  private boolean readMore(SocketStream stream) throws IOException {
    if (bytes.limit() == bytes.capacity()) {
      int wanted = Math.max(FIRST_BYTES, 2 * bytes.remaining());
      bytes =
          (wanted > bytes.capacity() ? ByteBuffer.allocate(wanted).put(bytes) : bytes.compact())
              .flip();
    }
    ByteBuffer room = bytes.duplicate().position(bytes.limit()).limit(bytes.capacity());
    while (room.hasRemaining() && stream.read(room) > 0) {
      bytes.limit(room.position());
    }
    return !room.hasRemaining();
  }
}
