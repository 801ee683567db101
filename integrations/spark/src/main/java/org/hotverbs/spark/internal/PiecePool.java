package org.hotverbs.spark.internal;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.hotverbs.channel.Memory;
import org.jspecify.annotations.Nullable;

/** The registered memory from which all peers read their pieces. Thread-safe. */
final class PiecePool {
  /** A part of the memory. */
  record Slot(Memory memory, int offset, ByteBuffer bytes) {}

  /** Last in, first out, since the slot that was just used is still in the cache. */
  private final Deque<Slot> free = new ArrayDeque<>();

  private final int slots;

  PiecePool(Memory memory) {
    ByteBuffer all = memory.buffer();
    slots = all.capacity() / Wire.MAX_PIECE_BYTES;
    for (int i = 0; i < slots; i++) {
      int offset = i * Wire.MAX_PIECE_BYTES;
      free.add(new Slot(memory, offset, all.slice(offset, Wire.MAX_PIECE_BYTES)));
    }
  }

  /** Says whether peers should make do with one slot each, so that paused ones hold little. */
  synchronized boolean isScarce() {
    return free.size() < slots / 2;
  }

  synchronized @Nullable Slot take() {
    return free.poll();
  }

  synchronized void give(Slot slot) {
    free.push(slot);
  }
}
