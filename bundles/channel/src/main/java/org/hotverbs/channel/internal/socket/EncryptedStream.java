package org.hotverbs.channel.internal.socket;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.internal.link.Rejections;
import org.hotverbs.channel.internal.protocol.Gather;
import org.hotverbs.channel.internal.tls.Encryption;
import org.hotverbs.channel.internal.tls.Handshake;
import org.hotverbs.channel.socket.SocketStream;
import org.hotverbs.channel.socket.StreamOptions;
import org.jspecify.annotations.Nullable;

/**
 * A stream's bytes in TLS records, wherever those travel. A write counts only the bytes whose
 * records the stream below has taken whole, so what succeeded arrives as it would in the clear. Its
 * monitor is taken before that stream's.
 */
final class EncryptedStream implements SocketStream {
  private static final int BYTES_AT_ONCE = 4 * Encryption.MAX_PLAIN_BYTES;
  private static final ByteBuffer NONE = ByteBuffer.allocate(0);

  /** Shared, so that an idle connection holds no buffer. */
  private static final ThreadLocal<ByteBuffer> SCRATCH =
      ThreadLocal.withInitial(
          () -> ByteBuffer.allocate(BYTES_AT_ONCE + 2 * Handshake.RECORD_BYTES));

  private final MovableStream below;
  private final Encryption encryption;

  /** Records that have been read and not opened, and opened bytes that have not been taken. */
  private ByteBuffer records;

  private ByteBuffer opened = NONE;

  /** The rest of the records that have been written in part. */
  private ByteBuffer unwritten = NONE;

  /** How many of the caller's bytes have been sealed, and not yet reported as written. */
  private int uncounted;

  private boolean mayHaveRecord = true;
  private @Nullable IOException failure;

  EncryptedStream(MovableStream below, Encryption encryption, ByteBuffer firstRecords) {
    this.below = below;
    this.encryption = encryption;
    records = copyOf(firstRecords);
  }

  @Override
  public synchronized int read(ByteBuffer into) throws IOException {
    if (!isOpen()) {
      throw new ClosedChannelException();
    }
    int start = into.position();
    int length = Math.min(opened.remaining(), into.remaining());
    into.put(opened.slice(opened.position(), length));
    opened = length == opened.remaining() ? NONE : opened.position(opened.position() + length);
    boolean ended = false;
    try {
      ended = failure == null && into.hasRemaining() && !readRecords(into);
    } catch (IOException e) {
      failure = e; // What came before it is delivered first.
    }
    if (into.position() == start && failure != null) {
      throw failure;
    }
    return into.position() == start && ended ? -1 : into.position() - start;
  }

  @Override
  public long read(ByteBuffer[] parts) throws IOException {
    return read(parts, 0, parts.length);
  }

  @Override
  public long read(ByteBuffer[] parts, int first, int count) throws IOException {
    Optional<ByteBuffer> withRoom =
        Arrays.stream(parts, first, first + count).filter(ByteBuffer::hasRemaining).findFirst();
    return withRoom.isPresent() ? read(withRoom.get()) : 0;
  }

  @Override
  public int write(ByteBuffer from) throws IOException {
    return (int) write(new ByteBuffer[] {from});
  }

  @Override
  public long write(ByteBuffer[] parts) throws IOException {
    return write(parts, 0, parts.length);
  }

  @Override
  public synchronized long write(ByteBuffer[] parts, int first, int count) throws IOException {
    long written = 0;
    for (int next = first; next < first + count; ) {
      ByteBuffer part = parts[next];
      if (!part.hasRemaining()) {
        next++;
      } else if (unwritten.hasRemaining()) {
        below.write(unwritten);
        if (unwritten.hasRemaining()) {
          break;
        }
        unwritten = NONE;
      } else if (uncounted == 0) {
        uncounted = sealAndWrite(parts, next, first + count);
      } else {
        int bytes = Math.min(uncounted, part.remaining());
        part.position(part.position() + bytes);
        uncounted -= bytes;
        written += bytes;
      }
    }
    return written;
  }

  @Override
  public long transferFrom(Source source) throws IOException {
    return source.transferTo(this);
  }

  @Override
  public synchronized boolean hasInput() {
    return opened.hasRemaining()
        || failure != null
        || (mayHaveRecord && records.hasRemaining())
        || below.hasInput();
  }

  @Override
  public boolean socketReadable() {
    boolean unused = below.socketReadable();
    return false; // A record may be incomplete.
  }

  @Override
  public boolean waitsForSocket() {
    return below.waitsForSocket();
  }

  @Override
  public void setOwner(Owner owner) {
    below.setOwner(owner);
  }

  @Override
  public void setOptions(StreamOptions options) {
    below.setOptions(options);
  }

  @Override
  public void setLinger(int seconds) throws IOException {
    below.setLinger(seconds);
  }

  @Override
  public Optional<String> device() {
    return below.device();
  }

  @Override
  public ChannelStatus status() {
    return below.status();
  }

  @Override
  public void stayOnTcp() {
    below.stayOnTcp();
  }

  @Override
  public void shutdownOutput() throws IOException {
    below.shutdownOutput();
  }

  @Override
  public boolean isOpen() {
    return below.isOpen();
  }

  @Override
  public void close() {
    below.close();
  }

  /**
   * Fills a buffer as far as whole records have come, and returns false at the end of the stream.
   */
  private boolean readRecords(ByteBuffer into) throws IOException {
    ByteBuffer scratch = SCRATCH.get();
    int room = scratch.capacity() - Handshake.RECORD_BYTES;
    ByteBuffer[] targets = {into, scratch.clear().slice(room, Handshake.RECORD_BYTES)};
    scratch.put(records).flip();
    try {
      while (into.hasRemaining()) {
        mayHaveRecord = encryption.open(scratch, targets, 0, targets.length);
        if (!mayHaveRecord) {
          int bytes = below.read(scratch.compact().limit(room));
          scratch.flip();
          if (bytes < 0 && scratch.hasRemaining()) {
            throw new SocketException("Connection reset: it ended within a TLS record");
          } else if (bytes <= 0) {
            return bytes == 0;
          }
        }
      }
      return true;
    } catch (SSLException e) {
      Rejections.count();
      throw new SSLException("a TLS record was changed, repeated or forged on the way", e);
    } finally {
      records = copyOf(scratch);
      opened = copyOf(targets[1].flip());
    }
  }

  /** Returns how many bytes it has sealed, and leaves their buffers as they were. */
  private int sealAndWrite(ByteBuffer[] parts, int first, int end) throws IOException {
    List<ByteBuffer> slices = new ArrayList<>();
    int length = 0;
    for (int i = first; i < end && length < BYTES_AT_ONCE; i++) {
      int bytes = Math.min(parts[i].remaining(), BYTES_AT_ONCE - length);
      slices.add(parts[i].slice(parts[i].position(), bytes));
      length += bytes;
    }
    ByteBuffer[] sources = slices.toArray(ByteBuffer[]::new);
    ByteBuffer scratch = SCRATCH.get().clear();
    while (Gather.remaining(sources, 0, sources.length) > 0) {
      encryption.seal(sources, 0, sources.length, scratch);
    }
    below.write(scratch.flip());
    unwritten = copyOf(scratch);
    return length;
  }

  private static ByteBuffer copyOf(ByteBuffer bytes) {
    return bytes.hasRemaining() ? ByteBuffer.allocate(bytes.remaining()).put(bytes).flip() : NONE;
  }
}
