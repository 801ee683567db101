package org.hotverbs.spark.internal;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.charset.StandardCharsets;
import java.util.function.Function;
import org.apache.spark.network.buffer.FileSegmentManagedBuffer;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.storage.BlockId;
import org.jspecify.annotations.Nullable;

/** Turns one peer's requests into the pieces that answer them. It reads files, and so blocks. */
final class BlockEncoder implements AutoCloseable {
  /** A block that is being sent. */
  private record Source(BlockId id, ManagedBuffer buffer, ReadableByteChannel bytes) {}

  private final Function<BlockId, ManagedBuffer> blocks;
  private final long token;
  private ByteBuffer request = ByteBuffer.allocate(0);
  private @Nullable Source source;
  private long bytesLeft;

  BlockEncoder(Function<BlockId, ManagedBuffer> blocks, long token) {
    this.blocks = blocks;
    this.token = token;
  }

  boolean isIdle() {
    return source == null && !request.hasRemaining();
  }

  /** Takes the next request, once it is idle. */
  void start(ByteBuffer message) throws IOException {
    if (message.remaining() % ShuffleBlock.BYTES != Long.BYTES) {
      throw new IOException("a request is malformed: length=" + message.remaining());
    } else if (message.getLong() != token) {
      throw new IOException("another executor has taken this port");
    }
    request = message;
  }

  /**
   * Fills a piece as far as the request goes, and returns how many bytes of blocks it put in.
   *
   * @throws IOException if a block breaks off after its length was sent
   */
  int fill(ByteBuffer piece) throws IOException {
    int blockBytes = 0;
    while (piece.hasRemaining()) {
      if (source != null) {
        blockBytes += read(source, piece);
      } else if (request.hasRemaining() && piece.remaining() >= Wire.MAX_HEADER_BYTES) {
        begin(ShuffleBlock.read(request).id(), piece);
      } else {
        break;
      }
    }
    return blockBytes;
  }

  @Override
  public void close() throws IOException {
    Source open = source;
    source = null;
    if (open != null) {
      open.buffer.release();
      open.bytes.close();
    }
  }

  private void begin(BlockId id, ByteBuffer piece) throws IOException {
    ManagedBuffer buffer = null;
    try {
      buffer = blocks.apply(id);
      bytesLeft = buffer.size();
      if (bytesLeft < 0) {
        throw new IOException("its index is damaged: length=" + bytesLeft);
      }
      source = new Source(id, buffer, open(buffer));
    } catch (Exception e) { // Spark's Scala throws checked exceptions undeclared.
      if (buffer != null) {
        buffer.release();
      }
      byte[] reason = e.toString().getBytes(StandardCharsets.UTF_8);
      int length = Math.min(reason.length, Wire.MAX_REASON_BYTES);
      piece.putLong(Wire.FAILED).putShort((short) length).put(reason, 0, length);
      return;
    }
    piece.putLong(bytesLeft);
    if (bytesLeft == 0) {
      close();
    }
  }

  private static ReadableByteChannel open(ManagedBuffer buffer) throws IOException {
    // A file's stream would copy through the heap.
    return buffer instanceof FileSegmentManagedBuffer segment
        ? FileChannel.open(segment.getFile().toPath())
        : Channels.newChannel(buffer.createInputStream());
  }

  private int read(Source from, ByteBuffer piece) throws IOException {
    int limit = piece.limit();
    piece.limit((int) Math.min(limit, piece.position() + bytesLeft));
    int bytes =
        from.buffer instanceof FileSegmentManagedBuffer segment
            ? ((FileChannel) from.bytes)
                .read(piece, segment.getOffset() + segment.getLength() - bytesLeft)
            : from.bytes.read(piece);
    piece.limit(limit);
    if (bytes < 0) {
      throw new EOFException(from.id.name() + " ends " + bytesLeft + " bytes early");
    }
    bytesLeft -= bytes;
    if (bytesLeft == 0) {
      close();
    }
    return bytes;
  }
}
