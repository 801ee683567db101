package org.hotverbs.channel.internal.link;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.hotverbs.channel.internal.protocol.InBandAccess;
import org.hotverbs.channel.internal.tls.Encryption;
import org.hotverbs.channel.internal.tls.Handshake;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.Preamble;
import org.hotverbs.channel.internal.wire.Violation;

/**
 * Cuts one socket's bytes into frames, packets and pieces. A piece is read straight into its place.
 * Used under the domain's lock.
 */
final class SocketInput {
  /**
   * After so much, whoever waits gets its message while that is in the cache, and other sockets
   * their turn.
   */
  private static final int BYTES_AT_ONCE = 256 << 10;

  /** Enough for the packets between two pieces, and too little to cost the second an extra copy. */
  private static final int BYTES_BETWEEN_PIECES = 512;

  private static final byte[] NOTHING = new byte[0];

  private final Sockets sockets;
  private final SocketChannel channel;
  private final FrameSocket socket;

  /** The start of a frame that has not come whole. */
  private byte[] unread = NOTHING;

  private int unreadLength;

  /** The start of a TLS record that has not come whole. */
  private byte[] unreadRecords = NOTHING;

  private int unreadRecordsLength;

  /** How many bytes of a piece have yet to come. */
  private int pieceLeft;

  private boolean expectsPiece;

  /** It was accepted, and its first bytes have not been judged. */
  private boolean mayHavePreamble;

  SocketInput(Sockets sockets, SocketChannel channel, FrameSocket socket, boolean accepted) {
    this.sockets = sockets;
    this.channel = channel;
    this.socket = socket;
    mayHavePreamble = accepted;
  }

  /** Returns the same input for another domain. */
  SocketInput movedTo(Sockets other) {
    SocketInput moved = new SocketInput(other, channel, socket, mayHavePreamble);
    moved.unread = unread;
    moved.unreadLength = unreadLength;
    moved.unreadRecords = unreadRecords;
    moved.unreadRecordsLength = unreadRecordsLength;
    return moved;
  }

  ByteBuffer unread() {
    return ByteBuffer.wrap(Arrays.copyOf(unread, unreadLength));
  }

  /** Reads what has come, and returns whether there was any. */
  boolean read() throws IOException {
    Encryption encryption = socket.encryption();
    return encryption == null ? readPlain() : readRecords(encryption);
  }

  void keepRecords(ByteBuffer records) {
    unreadRecords = copy(records, unreadRecords);
    unreadRecordsLength = records.remaining();
  }

  private boolean readPlain() throws IOException {
    long total = 0;
    for (boolean more = true; more && total < BYTES_AT_ONCE && socket.reader() != null; ) {
      ByteBuffer in = sockets.in.clear().put(unread, 0, unreadLength);
      TcpLink link = socket.link();
      ByteBuffer place = pieceLeft > 0 && link != null ? link.place(pieceLeft) : null;
      long count;
      if (place != null && link != null) {
        int room = place.remaining();
        count = readInto(place, in.limit(room == pieceLeft ? BYTES_BETWEEN_PIECES : 0));
        more = !place.hasRemaining() && !in.hasRemaining();
        took(link, room - place.remaining(), true);
      } else {
        count =
            channel.read(
                expectsPiece && pieceLeft == 0
                    ? in.limit(unreadLength + BYTES_BETWEEN_PIECES)
                    : in);
        more = !in.hasRemaining();
      }
      if (count == 0) {
        break;
      }
      in.flip();
      if (mayHavePreamble && !skipPreamble(in, count < 0)) {
        return true;
      }
      if (count < 0) {
        throw new EOFException("the peer hung up");
      }
      total += count;
      SocketHandshake handshake = socket.handshake();
      if (handshake != null && !handshake.take(in)) {
        socket.handshakeRefused();
      }
      parse(in);
      keep(in);
      expectsPiece &= !more || pieceLeft > 0 || place != null;
    }
    return total > 0;
  }

  private boolean readRecords(Encryption encryption) throws IOException {
    RecordBuffers buffers = sockets.records();
    ByteBuffer sealed = buffers.sealedIn.clear().put(unreadRecords, 0, unreadRecordsLength);
    ByteBuffer plain = buffers.plainIn.clear().put(unread, 0, unreadLength);
    boolean opened = false;
    long total = 0;
    for (boolean more = true; more && total < BYTES_AT_ONCE && socket.reader() != null; ) {
      ByteBuffer in = sockets.in.clear().limit(Math.min(Sockets.BUFFER_BYTES, sealed.remaining()));
      int count = channel.read(in);
      more = !in.hasRemaining();
      sealed.put(in.flip()).flip();
      while (socket.reader() != null && openRecord(encryption, sealed, buffers)) {
        opened = true;
        parse(plain.flip());
        makeRoom(plain);
      }
      makeRoom(sealed);
      if (count < 0 && socket.reader() != null) {
        throw new EOFException("the peer hung up");
      }
      total += count;
    }
    keep(plain.flip());
    keepRecords(sealed.flip());
    return opened;
  }

  private boolean openRecord(Encryption encryption, ByteBuffer sealed, RecordBuffers buffers)
      throws IOException {
    TcpLink link = socket.link();
    ByteBuffer place =
        pieceLeft > 0 && link != null && sealed.hasRemaining() ? link.place(pieceLeft) : null;
    try {
      if (place == null || link == null) {
        return encryption.open(sealed, buffers.targets, 1, 1);
      }
      int room = place.remaining();
      buffers.targets[0] = place;
      boolean opened = encryption.open(sealed, buffers.targets, 0, 2);
      took(link, room - place.remaining(), true);
      return opened;
    } catch (SSLException e) {
      if (link == null) {
        throw e; // The listener's word on this end's certificate comes here.
      }
      Rejections.count();
      throw new SSLException("a TLS record was changed, repeated or forged on the way", e);
    } finally {
      buffers.targets[0] = buffers.plainIn;
    }
  }

  /** Compacts a buffer, with no copy if nothing has been taken from it. */
  private static void makeRoom(ByteBuffer buffer) {
    if (buffer.position() == 0) {
      buffer.position(buffer.limit()).limit(buffer.capacity());
    } else {
      buffer.compact();
    }
  }

  private long readInto(ByteBuffer place, ByteBuffer in) throws IOException {
    sockets.pair[0] = place;
    sockets.pair[1] = in;
    try {
      return channel.read(sockets.pair);
    } finally {
      sockets.pair[0] = in;
    }
  }

  private void parse(ByteBuffer in) {
    int end = in.limit();
    for (FrameSocket.Reader reader; (reader = socket.reader()) != null && in.hasRemaining(); ) {
      if (pieceLeft > 0) {
        copyPiece(in);
      } else if (in.remaining() >= Frames.HEADER_BYTES && in.remaining() >= lengthOfNext(in)) {
        int next = in.position() + Frames.length(in);
        dispatch(reader, in.limit(next));
        in.limit(end).position(next);
      } else {
        break;
      }
    }
  }

  private int lengthOfNext(ByteBuffer in) {
    if (socket.link() == null && Handshake.startsRecord(in.get(in.position()))) {
      throw Violation.worded("one end encrypts and the other does not; " + Frames.SAME_ENCRYPTION);
    }
    int length = Frames.length(in);
    if (length > Frames.MAX_BYTES && socket.link() == null) {
      throw new Violation("a packet in a handshake");
    }
    return length;
  }

  private void dispatch(FrameSocket.Reader reader, ByteBuffer frame) {
    TcpLink link = socket.link();
    byte type = frame.get(frame.position() + Frames.LENGTH_BYTES);
    int body = frame.position() + Frames.HEADER_BYTES;
    if (link != null && type == Frames.PACKET && frame.limit() - body >= Packet.BODY) {
      link.packetArrived(frame, body, frame.limit() - body);
    } else if (link != null
        && type == Frames.BYTES
        && frame.remaining() == Frames.BYTES_FRAME_BYTES) {
      int length = frame.getInt(body + Long.BYTES);
      if (length < 0 || length > InBandAccess.MAX_PIECE_BYTES) {
        throw new Violation("a piece of " + length + " bytes");
      }
      pieceLeft = length;
      expectsPiece = length > Packet.MAX_BYTES;
      link.beginPiece(frame.getLong(body), length);
    } else {
      reader.received(Frames.decode(frame.position(body - 1)));
    }
  }

  private void copyPiece(ByteBuffer in) {
    TcpLink link = Objects.requireNonNull(socket.link());
    int length = Math.min(pieceLeft, in.remaining());
    ByteBuffer place = link.place(length);
    if (place != null) {
      length = place.remaining();
      place.put(place.position(), in, in.position(), length);
    }
    in.position(in.position() + length);
    took(link, length, place != null);
  }

  private void took(TcpLink link, int bytes, boolean placed) {
    if (bytes > 0) {
      pieceLeft -= bytes;
      link.took(bytes, placed);
    }
  }

  /** Returns whether to read on. A TCP client that has shut its output may await an answer. */
  private boolean skipPreamble(ByteBuffer in, boolean ended) {
    boolean preamble = !ended && Preamble.mayStart(in);
    keep(in);
    if (preamble && in.remaining() < Preamble.LENGTH) {
      return false;
    }
    mayHavePreamble = false;
    in.position(preamble ? Preamble.LENGTH : 0);
    Objects.requireNonNull(socket.reader()).opensWith(preamble);
    return socket.reader() != null;
  }

  private void keep(ByteBuffer in) {
    unread = copy(in, unread);
    unreadLength = in.remaining();
  }

  /** Copies what remains in a buffer to an array, or to a new one if that is too short. */
  private static byte[] copy(ByteBuffer from, byte[] to) {
    byte[] array =
        to.length < from.remaining() ? new byte[Integer.highestOneBit(from.remaining()) << 1] : to;
    from.get(from.position(), array, 0, from.remaining());
    return array;
  }
}
