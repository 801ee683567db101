package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.socket.SocketStream;
import org.jspecify.annotations.Nullable;

/** What goes over a stream's socket; see {@link StreamInput}. Used under the stream's lock. */
final class StreamOutput {
  /** Linux grants twice its {@code wmem_max} at most, which is 416 KiB unless it was raised. */
  private static final int LAST_BUFFER_BYTES = 1 << 20;

  private static final int GRACE_BYTES = 16 << 10;
  private static final Duration GRACE = Duration.ofMillis(100);

  /** What a new socket's send buffer takes at the least. */
  private static final int HELD_BYTES = 16 << 10;

  private static volatile @Nullable String brokenPipe;

  private final SocketChannel socket;

  /** What must be written before the application's next byte. */
  private @Nullable ByteBuffer owed;

  /**
   * What is owed is a header alone. That waits, as a peer that has closed would answer with a
   * reset.
   */
  private boolean mayWait;

  /**
   * How much may still be written to a peer that has closed. Our header makes its kernel reset the
   * connection early, and a framework that saw its next write fail would close before it had read
   * the peer's last bytes.
   */
  private long graceBytes;

  /** When the grace ends, once a write has used it. On TCP it lasts for one round trip. */
  private @Nullable Long graceUntil;

  /** What the application wrote while a move had paused the output. */
  private @Nullable ByteBuffer held;

  private long position;
  private int linger = -1;
  private boolean resetsAtExit;

  StreamOutput(SocketChannel socket) {
    this.socket = socket;
  }

  /**
   * Returns whether a write has failed after the peer's clean end. The JDK has only the C library's
   * words for that, in the user's language, so this compares them with those for a closed pipe.
   */
  static boolean followsClose(IOException failure) {
    String words = brokenPipe;
    if (words == null) {
      try {
        words = writeToClosedPipe();
        brokenPipe = words;
      } catch (IOException noDescriptors) {
        words = "Broken pipe";
      }
    }
    return words.equals(failure.getMessage());
  }

  private static String writeToClosedPipe() throws IOException {
    Pipe pipe = Pipe.open();
    pipe.source().close();
    try (Pipe.SinkChannel sink = pipe.sink()) {
      sink.write(ByteBuffer.allocate(1));
      return "";
    } catch (IOException expected) {
      return String.valueOf(expected.getMessage());
    }
  }

  /** Returns how many bytes of all kinds have been written to the socket. */
  long position() {
    return position;
  }

  long write(ByteBuffer[] parts, int first, int count) throws IOException {
    try {
      if (owed != null && !flush()) {
        return 0;
      }
      long bytes = count == 1 ? socket.write(parts[first]) : socket.write(parts, first, count);
      position += bytes;
      graceBytes -= bytes;
      return bytes;
    } catch (IOException e) {
      return discard(Arrays.copyOfRange(parts, first, first + count), e);
    }
  }

  long transferFrom(SocketStream.Source source) throws IOException {
    long bytes = flush() ? source.transferTo(socket) : 0;
    position += Math.max(0, bytes);
    return bytes;
  }

  /** Takes a little while the output is paused, since a write to an idle socket never waits. */
  long hold(ByteBuffer[] parts, int first, int count) throws IOException {
    ByteBuffer room = held == null ? ByteBuffer.allocate(HELD_BYTES) : held;
    int before = room.position();
    for (int i = first; i < first + count; i++) {
      int bytes = Math.min(room.remaining(), parts[i].remaining());
      room.put(parts[i].slice(parts[i].position(), bytes));
      parts[i].position(parts[i].position() + bytes);
    }
    if (room.position() > 0) {
      held = room;
      setResetsAtExit(true);
    }
    return (long) room.position() - before;
  }

  int heldBytes() {
    return held == null ? 0 : held.position();
  }

  /** Offers what is held to a channel, and returns whether that took all of it. */
  boolean release(Excursion way) {
    ByteBuffer bytes = held;
    if (bytes != null) {
      way.write(new ByteBuffer[] {bytes.flip()}, 0, 1);
      held = bytes.hasRemaining() ? bytes.compact() : null;
    }
    return held == null;
  }

  /** Has what is held follow on TCP. */
  void release() {
    if (held != null) {
      owe(held.flip());
      held = null;
      mayWait = false;
    }
  }

  /** Adds bytes that go before the application's next. */
  void owe(ByteBuffer bytes) {
    owed =
        owed == null
            ? bytes
            : ByteBuffer.allocate(owed.remaining() + bytes.remaining()).put(owed).put(bytes).flip();
  }

  /** Returns whether the peer is waiting for bytes that the kernel has yet to take. */
  boolean isBehind() {
    return owed != null && !mayWait;
  }

  /** Returns whether nothing is owed any more. */
  boolean flush() throws IOException {
    if (owed == null) {
      return true;
    }
    mayWait = false;
    try {
      position += socket.write(owed);
    } catch (IOException e) {
      owed = null;
      throw e;
    }
    if (owed.hasRemaining()) {
      return false;
    }
    owed = null;
    setResetsAtExit(held != null);
    return true;
  }

  /** Sends what Nagle's algorithm holds back, as no more bytes will come to release it. */
  void push() throws IOException {
    if (!socket.getOption(StandardSocketOptions.TCP_NODELAY)) {
      socket
          .setOption(StandardSocketOptions.TCP_NODELAY, true)
          .setOption(StandardSocketOptions.TCP_NODELAY, false);
    }
  }

  /**
   * Makes room for all that is owed. The kernel then stops sizing the buffer, so this comes last.
   */
  void enlarge() throws IOException {
    if (socket.getOption(StandardSocketOptions.SO_SNDBUF) < LAST_BUFFER_BYTES / 4) {
      socket.setOption(StandardSocketOptions.SO_SNDBUF, LAST_BUFFER_BYTES);
    }
  }

  /** Writes a marker, and returns whether the socket took it. */
  boolean leave(ByteBuffer marker) throws IOException {
    int bytes = socket.write(marker);
    position += bytes;
    if (bytes > 0) {
      // A process that is killed now may take bytes with it, so its peer must see no clean end.
      setResetsAtExit(true);
      push();
      if (marker.hasRemaining()) {
        socket.close();
        throw new SocketException("Connection reset: the kernel took a part of 16 bytes");
      }
    }
    return bytes > 0;
  }

  /** Takes the last of the bytes that were sent on the channel, which the peer may lack. */
  void returned(ByteBuffer undelivered, long sent, long received) throws IOException {
    mayWait = !undelivered.hasRemaining();
    graceBytes = GRACE_BYTES;
    graceUntil = null;
    owed =
        ByteBuffer.allocate(StreamInput.HEADER_BYTES + undelivered.remaining())
            .putLong(sent - undelivered.remaining())
            .putLong(received)
            .put(undelivered)
            .flip();
    setResetsAtExit(!mayWait || held != null);
  }

  /** Has each failed write fail, as the connection was reset. */
  void endGrace() {
    graceBytes = -1;
  }

  void setLinger(int seconds) throws IOException {
    linger = seconds;
    if (!resetsAtExit) {
      socket.setOption(StandardSocketOptions.SO_LINGER, seconds);
    }
  }

  /** Returns whether the application wants a close to drop what is unsent. */
  boolean resetsAtClose() {
    return linger == 0;
  }

  private long discard(ByteBuffer[] parts, IOException cause) throws IOException {
    long bytes = Stream.of(parts).mapToLong(ByteBuffer::remaining).sum();
    graceBytes -= bytes;
    graceUntil = graceUntil == null ? Deadlines.after(GRACE) : graceUntil;
    // A reset is told only once, and may mean that bytes were lost.
    if (graceBytes < 0 || !followsClose(cause) || Deadlines.until(graceUntil) <= 0) {
      throw cause;
    }
    Stream.of(parts).forEach(part -> part.position(part.limit()));
    return bytes;
  }

  private void setResetsAtExit(boolean wanted) throws IOException {
    if (wanted != resetsAtExit) {
      resetsAtExit = wanted;
      socket.setOption(StandardSocketOptions.SO_LINGER, wanted ? 0 : linger);
    }
  }
}
