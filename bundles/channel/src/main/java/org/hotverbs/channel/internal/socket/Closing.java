package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;

/**
 * Finishes what a stream owes its socket when the application makes no more calls: the bytes that
 * came back from a channel, a shutdown and the close. Used under the stream's lock.
 */
final class Closing {
  /**
   * As the kernel does with a socket that nobody holds, this gives up on a reader that never reads.
   */
  private static final long ORPHAN_NANOS = TimeUnit.MINUTES.toNanos(10);

  /** How long the peer may take to notice that a move was given up. */
  private static final long MOVE_NANOS = TimeUnit.MILLISECONDS.toNanos(1500);

  private final SocketChannel socket;
  private final StreamInput input;
  private final StreamOutput output;
  private boolean last;
  private boolean shutting;
  private boolean shut;
  private boolean closing;
  private long closedAt;
  private long quietFrom = System.nanoTime();

  Closing(SocketChannel socket, StreamInput input, StreamOutput output) {
    this.socket = socket;
    this.input = input;
    this.output = output;
  }

  /** Returns whether the stream may never move again. */
  boolean isLast() {
    return last;
  }

  boolean isShut() {
    return shutting;
  }

  boolean isClosed() {
    return closing;
  }

  void stay() {
    last = true;
  }

  void shutdown() {
    last = true;
    shutting = true;
  }

  void close() {
    shutdown();
    closing = true;
    closedAt = System.nanoTime();
  }

  /**
   * Notes that a move was cut short. The peer may yet write a marker, to which a closed socket
   * would answer with a reset, and drop what it had not sent.
   */
  void moveCut() {
    quietFrom = System.nanoTime() + MOVE_NANOS;
  }

  /** Does what can be done now, and returns whether that was all. */
  boolean proceed() throws IOException {
    if (output.isBehind() && !flush()) {
      if (closing && (output.resetsAtClose() || System.nanoTime() - closedAt > ORPHAN_NANOS)) {
        socket.close();
      }
      return !socket.isOpen();
    } else if (closing) {
      input.skipOwnBytes();
      if (output.resetsAtClose() || input.hasEnded() || System.nanoTime() - quietFrom >= 0) {
        socket.close();
        return true;
      }
    }
    if (shutting && !shut) {
      shut = true;
      socket.shutdownOutput();
    }
    return !closing;
  }

  /** Closes a socket that has failed. */
  boolean abandon() {
    SideConnection.close(socket);
    return true;
  }

  private boolean flush() {
    try {
      if (!output.flush() && last) {
        output.enlarge();
        return output.flush();
      }
    } catch (IOException e) {
      // This write may have taken the kernel's only word of a reset, which the reader must hear.
      boolean hadEnded = input.hasEnded();
      input.pollHeader();
      if (!hadEnded && input.awaitsHeader() && !StreamOutput.followsClose(e)) {
        input.fail(e);
      }
    }
    return !output.isBehind();
  }
}
