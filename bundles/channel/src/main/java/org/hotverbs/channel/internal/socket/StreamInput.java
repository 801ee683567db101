package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What comes over a stream's socket: the application's bytes, a marker where they leave for a
 * channel, and a header where they return. Used under the stream's lock.
 */
final class StreamInput {
  /** Looks at the first bytes of the connection. */
  interface FirstBytes {
    /** Takes those that are not the application's. */
    void take(ByteBuffer first);
  }

  static final int MARKER_BYTES = 16;

  /**
   * Where the sender resumes, and how much it has received itself, as counts of the channel's
   * bytes.
   */
  static final int HEADER_BYTES = 16;

  private static final int FIRST_READ_BYTES = 64;
  private static final int MAX_READ_AHEAD_BYTES = 256 << 10;
  private static final int MAX_MARKERS = 8;
  private static final ByteBuffer NONE = ByteBuffer.allocate(0);

  private final SocketChannel socket;
  private final FirstBytes firstBytes;

  /** The markers that may come next. One whose move was given up may still be on its way. */
  private List<ByteBuffer> markers = List.of();

  private @Nullable ByteBuffer lastMarker;
  private @Nullable ByteBuffer header;
  private ByteBuffer held = NONE;
  private long position;
  private long fromChannel;
  private long duplicates;
  private boolean ended;
  private @Nullable IOException failure;

  StreamInput(SocketChannel socket, FirstBytes firstBytes) {
    this.socket = socket;
    this.firstBytes = firstBytes;
  }

  /** Returns how many bytes of all kinds have been read from the socket. */
  long position() {
    return position;
  }

  /** Returns the application's bytes that have been read ahead of it. */
  ByteBuffer held() {
    return held;
  }

  @Nullable IOException failure() {
    return failure;
  }

  boolean hasEnded() {
    return ended || failure != null;
  }

  /** Has the application find the end, behind what is held. */
  void end(@Nullable IOException cause) {
    if (!hasEnded()) {
      ended = cause == null;
      failure = cause;
    }
  }

  /** Has the application find a failure, even where the socket shows a clean end. */
  void fail(IOException cause) {
    failure = cause;
  }

  /** Takes the first bytes of the connection, which somebody else has read. */
  void begin(ByteBuffer first) {
    position = first.remaining();
    firstBytes.take(first);
    hold(first);
  }

  int read(ByteBuffer into) throws IOException {
    if (!held.hasRemaining()) {
      int bytes = next(into);
      if (bytes > 0) {
        return bytes;
      }
    }
    if (held.hasRemaining()) {
      int bytes = Math.min(held.remaining(), into.remaining());
      into.put(held.slice(held.position(), bytes));
      held = bytes == held.remaining() ? NONE : held.position(held.position() + bytes);
      return bytes;
    } else if (failure != null) {
      throw failure;
    }
    return ended ? -1 : 0;
  }

  /** Reads without the application, as far as the socket and the limit allow. */
  void readAhead() {
    while (held.remaining() < MAX_READ_AHEAD_BYTES) {
      long before = position;
      ByteBuffer more = ByteBuffer.allocate(32 << 10);
      next(more);
      hold(more.flip());
      if (position == before) {
        return;
      }
    }
  }

  /** Returns false if too many moves have been given up at this position. */
  boolean expect(ByteBuffer marker) {
    if (markers.size() == MAX_MARKERS) {
      return false;
    }
    markers = new ArrayList<>(markers);
    return markers.add(marker);
  }

  /** Looks for a marker. Whatever else has come is the application's. */
  void pollMarker() {
    if (markers.isEmpty()) {
      return;
    }
    // The peer writes it to an empty connection in one piece, so it arrives whole or not at all.
    ByteBuffer next = ByteBuffer.allocate(MARKER_BYTES);
    if (readSocket(next) == 0) {
      return;
    } else if (markers.contains(next.flip())) {
      lastMarker = next;
      header = ByteBuffer.allocate(HEADER_BYTES);
      fromChannel = 0;
    } else {
      hold(next);
    }
    markers = List.of();
  }

  boolean expects(ByteBuffer marker) {
    return markers.contains(marker) && !hasEnded();
  }

  boolean hasLeftAt(ByteBuffer marker) {
    return marker.equals(lastMarker);
  }

  /** Returns whether anything has followed the marker, which means that the peer is back on TCP. */
  boolean pollHeader() {
    if (header != null && header.hasRemaining()) {
      readSocket(header);
    }
    return header == null || header.position() > 0 || hasEnded();
  }

  /** Returns whether the socket's next bytes are the application's. */
  boolean isPlain() {
    return markers.isEmpty() && header == null && duplicates == 0;
  }

  boolean awaitsHeader() {
    return header != null && header.hasRemaining();
  }

  /** Returns how much the peer has had from the channel, as far as its header has said so. */
  long peerReceived() {
    return header == null || header.hasRemaining() ? 0 : header.getLong(Long.BYTES);
  }

  /** Takes the channel's unread bytes, and the count of all that it brought. */
  void returned(ByteBuffer unread, long total) {
    hold(unread);
    fromChannel = total;
  }

  /** Reads what the kernel would otherwise take for unread bytes, and answer with a reset. */
  void skipOwnBytes() {
    pollMarker();
    if (header != null || duplicates > 0) {
      resume();
    }
  }

  /** Reads the application's next bytes, into the buffer or into what is held. */
  private int next(ByteBuffer into) {
    if (!markers.isEmpty()) {
      pollMarker();
      return 0;
    } else if ((header != null || duplicates > 0) && !resume()) {
      return 0;
    }
    return position == 0 ? readFirst(into) : readSocket(into);
  }

  private boolean resume() {
    if (header != null) {
      pollHeader();
      if (header.hasRemaining()) {
        return false;
      }
      duplicates = fromChannel - header.getLong(0);
      header = null;
      if (duplicates < 0) {
        end(new SocketException("Connection reset: the peer came back to TCP with bytes missing"));
      }
    }
    while (duplicates > 0) {
      int bytes = readSocket(ByteBuffer.allocate((int) Math.min(duplicates, 32 << 10)));
      if (bytes == 0) {
        return false;
      }
      duplicates -= bytes;
    }
    return true;
  }

  private int readFirst(ByteBuffer into) {
    boolean small = into.remaining() < FIRST_READ_BYTES;
    ByteBuffer first = small ? ByteBuffer.allocate(FIRST_READ_BYTES) : into;
    int start = first.position();
    int bytes = readSocket(first);
    if (bytes == 0 || (!small && first.get(start) != -1)) {
      return bytes;
    }
    ByteBuffer rest = first.slice(start, bytes);
    firstBytes.take(rest);
    hold(rest);
    first.position(start);
    return 0;
  }

  /** The kernel tells of a failure only once, and not always to the application, so it is kept. */
  private int readSocket(ByteBuffer into) {
    try {
      int bytes = hasEnded() ? 0 : socket.read(into);
      if (bytes >= 0) {
        position += bytes;
        return bytes;
      }
      end(null);
    } catch (IOException e) {
      end(e);
    }
    return 0;
  }

  private void hold(ByteBuffer more) {
    if (more.hasRemaining()) {
      held = ByteBuffer.allocate(held.remaining() + more.remaining()).put(held).put(more).flip();
    }
  }
}
