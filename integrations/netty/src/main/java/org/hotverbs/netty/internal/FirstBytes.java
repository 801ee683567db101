package org.hotverbs.netty.internal;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ScatteringByteChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * The start of what a TCP peer sends, which is looked at before the pipeline gets it. A peer that
 * speaks Hotverbs after all fails the read, since its handshake would otherwise pass for payload.
 */
final class FirstBytes implements ScatteringByteChannel {
  /** How a listener's greeting starts: its length, its type and the magic number. */
  private static final byte[] GREETING = {0, 40, 1, 'H', 'V', 'C', 'H'};

  /** How a client's preamble starts. */
  private static final byte[] PREAMBLE = {-1, -1, -1, -1, 'H', 'V', 'C', 'H'};

  private final SocketChannel socket;
  private final boolean ofServer;
  private @Nullable ByteBuffer bytes;

  private FirstBytes(SocketChannel socket, boolean ofServer, @Nullable ByteBuffer bytes) {
    this.socket = socket;
    this.ofServer = ofServer;
    this.bytes = bytes;
  }

  /** Starts with what the listener has read, which is nothing if the client was silent. */
  static FirstBytes ofClient(SocketChannel socket, ByteBuffer read) {
    return new FirstBytes(socket, false, read.hasRemaining() ? read : null);
  }

  static FirstBytes ofServer(SocketChannel socket) {
    return new FirstBytes(socket, true, null);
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
      byte[] hotverbs = ofServer ? GREETING : PREAMBLE;
      ByteBuffer start = ByteBuffer.allocate(hotverbs.length);
      int count = socket.read(start);
      if (count <= 0) {
        return count;
      } else if (start.flip().equals(ByteBuffer.wrap(hotverbs))) {
        throw speaksHotverbs();
      }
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

  private IOException speaksHotverbs() throws IOException {
    InetSocketAddress peer = (InetSocketAddress) socket.getRemoteAddress();
    if (!ofServer) {
      return new IOException(peer + " asked for Hotverbs only after it was taken for a TCP client");
    }
    TcpFallbacks.forget(peer);
    return new IOException(
        "fell back to TCP, but "
            + peer
            + " takes only Hotverbs; connect again, and turn TCP_FALLBACK on there");
  }
}
