package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Log.LOG;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Turns one peer's pieces into the blocks of its fetches. */
final class BlockDecoder {
  private static final long BETWEEN_BLOCKS = -1;

  private final BlockSinks sinks;
  private final Queue<Fetch> fetches = new ArrayDeque<>();
  private long bytesLeft = BETWEEN_BLOCKS;

  /** Null also while the bytes of a fetch that was handed over go by. */
  private @Nullable BlockSink sink;

  BlockDecoder(BlockSinks sinks) {
    this.sinks = sinks;
  }

  void expect(Fetch fetch) {
    fetches.add(fetch);
  }

  boolean isIdle() {
    return fetches.isEmpty();
  }

  /**
   * Takes a piece. A block that cannot be read there or stored here costs only its own fetch.
   *
   * @throws IOException if the peer breaks the protocol
   */
  void decode(ByteBuffer piece) throws IOException {
    while (piece.hasRemaining()) {
      Fetch fetch = fetches.peek();
      if (fetch == null || !fetch.awaitsAnswer()) {
        throw new IOException("it sent more than was asked for");
      }
      if (bytesLeft == BETWEEN_BLOCKS) {
        begin(fetch, piece);
      }
      int bytes = (int) Math.min(bytesLeft, piece.remaining());
      bytesLeft -= bytes;
      store(fetch, piece.slice(piece.position(), bytes));
      piece.position(piece.position() + bytes);
      if (bytesLeft == 0) {
        bytesLeft = BETWEEN_BLOCKS;
        if (fetch.advance()) {
          fetches.remove();
        }
      }
    }
  }

  /** Leaves all that has not been delivered to Spark, and starts afresh. */
  void handOver(String cause) {
    bytesLeft = BETWEEN_BLOCKS;
    for (Fetch fetch = fetches.poll(); fetch != null; fetch = fetches.poll()) {
      fetch.handOver(cause);
    }
    discard();
  }

  private void begin(Fetch fetch, ByteBuffer piece) throws IOException {
    long length = piece.getLong();
    if (length < Wire.FAILED) {
      throw new IOException("it sent a negative length: length=" + length);
    }
    bytesLeft = Math.max(0, length);
    if (length == Wire.FAILED) {
      byte[] reason = new byte[piece.getShort()];
      piece.get(reason);
      giveUp(fetch, "read", new String(reason, StandardCharsets.UTF_8));
    } else if (!fetch.isHandedOver()) {
      try {
        sink = sinks.open(length, fetch.request.files());
      } catch (IOException | RuntimeException | OutOfMemoryError e) {
        giveUp(fetch, "stored", e.toString());
      }
    }
  }

  private void store(Fetch fetch, ByteBuffer bytes) {
    BlockSink into = sink;
    if (into == null) {
      return;
    }
    try {
      into.write(bytes);
      if (bytesLeft == 0) {
        var block = into.finish();
        sink = null;
        fetch.deliver(block);
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      giveUp(fetch, "stored", e.toString());
    }
  }

  private void giveUp(Fetch fetch, String verb, String why) {
    discard();
    if (!fetch.isHandedOver()) {
      String cause = fetch.nextId() + " cannot be " + verb + ": " + why;
      fetch.handOver(cause);
      LOG.warn("Hotverbs gives up a fetch from executor {}: {}", fetch.request.executor(), cause);
    }
  }

  private void discard() {
    BlockSink partial = sink;
    sink = null;
    if (partial != null) {
      partial.discard();
    }
  }
}
