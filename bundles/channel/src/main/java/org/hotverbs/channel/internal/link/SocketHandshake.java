package org.hotverbs.channel.internal.link;

import java.nio.ByteBuffer;
import javax.net.ssl.SSLException;
import org.hotverbs.channel.internal.tls.Encryption;
import org.hotverbs.channel.internal.tls.Handshake;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;

/**
 * Takes a socket through its TLS handshake, which runs on a worker since it is too slow for the
 * domain's lock. Used under that lock.
 */
final class SocketHandshake {
  /** Twice the longest handshake message that the JDK takes. */
  private static final int MAX_UNREAD_BYTES = 64 << 10;

  private final Sockets sockets;
  private final FrameSocket socket;
  private final Handshake handshake;
  private ByteBuffer unread = ByteBuffer.allocate(0);
  private boolean heard;
  private boolean busy;

  SocketHandshake(Sockets sockets, FrameSocket socket, Handshake handshake) {
    this.sockets = sockets;
    this.socket = socket;
    this.handshake = handshake;
  }

  void start() {
    if (handshake.isClient()) {
      submit();
    }
  }

  /** Takes what has come. Returns false, and takes nothing, if the peer does not speak TLS. */
  boolean take(ByteBuffer bytes) {
    if (!bytes.hasRemaining()) {
      return true;
    } else if (!heard && !Handshake.startsRecord(bytes.get(bytes.position()))) {
      return false;
    } else if (unread.remaining() + bytes.remaining() > MAX_UNREAD_BYTES) {
      throw new Violation("too long a TLS handshake");
    }
    heard = true;
    unread = joined(unread, bytes);
    if (!busy) {
      submit();
    }
    return true;
  }

  /** Returns whether what has come is still being looked at. */
  boolean isBusy() {
    return busy;
  }

  private void submit() {
    ByteBuffer input = unread;
    unread = ByteBuffer.allocate(0);
    try {
      sockets.handshakes.submit(
          "cannot run TLS",
          // Callers that have left cost nothing, so the worker's queue cannot outgrow the callers.
          () -> socket.isOpen() ? handshake.advance(input) : input,
          answer -> advanced(input, answer),
          this::failed);
      busy = true;
    } catch (RdmaException noThread) {
      sockets.loop.control.execute(() -> failed(noThread));
    }
  }

  private void advanced(ByteBuffer rest, ByteBuffer answer) {
    if (socket.handshake() != this) {
      return;
    }
    busy = false;
    boolean moreHasCome = unread.hasRemaining();
    unread = joined(rest, unread);
    socket.writeHandshake(answer);
    Encryption result = handshake.result();
    SSLException failure = handshake.failure();
    if (failure != null) {
      socket.handshakeFailed(failure);
    } else if (result != null) {
      socket.secured(result, unread);
    } else if (moreHasCome) {
      submit();
    } else {
      socket.readOn();
    }
  }

  private void failed(RdmaException cause) {
    if (socket.handshake() == this) {
      socket.handshakeFailed(new SSLException(cause.getMessage(), cause));
    }
  }

  private static ByteBuffer joined(ByteBuffer first, ByteBuffer second) {
    return ByteBuffer.allocate(first.remaining() + second.remaining())
        .put(first)
        .put(second)
        .flip();
  }
}
