package org.hotverbs.netty.internal;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ScatteringByteChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** The start of what a TCP peer sends, which is looked at before the pipeline gets it. */
final class FirstBytes implements ScatteringByteChannel {
  /** A listener's greeting has these after its length: the frame's type, and the magic number. */
  private static final byte[] GREETING = {1, 'H', 'V', 'C', 'H'};

  private static final int GREETING_OFFSET = Short.BYTES;

  private final SocketChannel socket;
  private @Nullable ByteBuffer bytes;

  private FirstBytes(SocketChannel socket, @Nullable ByteBuffer bytes) {
    this.socket = socket;
    this.bytes = bytes;
  }

  /** Hands out what the listener has read to find out that this is no Hotverbs client. */
  static FirstBytes ofClient(SocketChannel socket, ByteBuffer read) {
    return new FirstBytes(socket, read);
  }

  /** Fails if the server takes only Hotverbs, whose greeting would else pass for payload. */
  static FirstBytes ofServer(SocketChannel socket) {
    return new FirstBytes(socket, null);
  }

  /** Returns whether reads can go straight to the socket. */
  boolean isUsedUp() {
    return bytes != null && !bytes.hasRemaining();
  }

  boolean hasBytes() {
    return bytes != null && bytes.hasRemaining();
  }

  @Override
  public int read(ByteBuffer into) throws IOException {
    if (bytes == null) {
      ByteBuffer start = ByteBuffer.allocate(GREETING_OFFSET + GREETING.length);
      int count = socket.read(start);
      if (count <= 0) {
        return count;
      }
      requireNoGreeting(start.flip());
      bytes = start;
    }
    int count = Math.min(into.remaining(), bytes.remaining());
    into.put(bytes.slice(bytes.position(), count));
    bytes.position(bytes.position() + count);
    // A short first message stays in one piece, as handlers without a decoder expect of TCP.
    return into.hasRemaining() ? count + Math.max(0, socket.read(into)) : count;
  }

  @Override
  public long read(ByteBuffer[] parts, int first, int count) throws IOException {
    for (int i = first; i < first + count; i++) {
      if (parts[i].hasRemaining()) {
        return read(parts[i]);
      }
    }
    return 0;
  }

  @Override
  public long read(ByteBuffer[] parts) throws IOException {
    return read(parts, 0, parts.length);
  }

  @Override
  public boolean isOpen() {
    return socket.isOpen();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private void requireNoGreeting(ByteBuffer start) throws IOException {
    if (start.limit() == start.capacity()
        && start.slice(GREETING_OFFSET, GREETING.length).equals(ByteBuffer.wrap(GREETING))) {
      InetSocketAddress server = (InetSocketAddress) socket.getRemoteAddress();
      TcpFallbacks.forget(server);
      throw new IOException(
          "fell back to TCP, but "
              + server
              + " takes only Hotverbs; connect again, and turn TCP_FALLBACK on there");
    }
  }
}
