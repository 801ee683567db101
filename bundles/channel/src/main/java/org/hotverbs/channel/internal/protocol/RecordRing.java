package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.wire.Packet;

/** A stretch of a channel's stream. It starts empty and grows; credit and the budget bound it. */
public final class RecordRing {
  private static final int MIN_BYTES = 256;

  /** So much needs no budget. It holds the longest record, so a channel always makes progress. */
  private static final int FREE_BYTES = 16 << 10;

  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  private final Budget budget;
  private ByteBuffer bytes = EMPTY;
  private ByteBuffer view = EMPTY;
  private ByteBuffer unwrapped = EMPTY;
  private ByteBuffer unwrappedView = EMPTY;
  private long start;
  private long end;

  /** Records from here on stay in the ring, even when they have been removed. */
  private long kept = Long.MAX_VALUE;

  public RecordRing(Budget budget) {
    this.budget = budget;
  }

  public long start() {
    return start;
  }

  public long end() {
    return end;
  }

  public boolean isEmpty() {
    return start == end;
  }

  public boolean isHalfEmpty() {
    return end - start <= bytes.capacity() / 2;
  }

  public int intAt(long position) {
    return bytes.getInt(index(position));
  }

  /** Returns the position of the record after the one at this position. */
  public long next(long position) {
    return position + Packet.recordBytes(intAt(position));
  }

  void keepFrom(long position) {
    kept = position;
  }

  /** Returns the position of the first record that can be read. */
  long oldest() {
    return Math.min(start, kept);
  }

  public void removeFirst() {
    start = next(start);
  }

  /**
   * Grows if a record needs it, or returns false for lack of budget. A full heap changes nothing.
   */
  public boolean makeRoom(int messageLength) {
    int needed = (int) (end - oldest()) + Packet.recordBytes(messageLength);
    return needed <= bytes.capacity()
        || grow(Math.max(MIN_BYTES, Integer.highestOneBit(needed - 1) << 1));
  }

  /** Adds a record that there is room for, with its length filled in, and returns its position. */
  public long add(int messageLength) {
    long position = end;
    putInt(position, messageLength);
    end += Packet.recordBytes(messageLength);
    return position;
  }

  public void putInt(long position, int value) {
    bytes.putInt(index(position), value);
  }

  public void put(long position, ByteBuffer from, int offset, int length) {
    int first = Math.min(length, bytes.capacity() - index(position));
    bytes.put(index(position), from, offset, first);
    if (first < length) {
      bytes.put(0, from, offset + first, length - first);
    }
  }

  public void get(long position, ByteBuffer to, int offset, int length) {
    int first = Math.min(length, bytes.capacity() - index(position));
    to.put(offset, bytes, index(position), first);
    if (first < length) {
      to.put(offset + first, bytes, 0, length - first);
    }
  }

  /** Returns a read-only view of some bytes, which is good until the next call. */
  public ByteBuffer view(long position, int length) {
    int at = index(position);
    if (at + length <= bytes.capacity()) {
      if (view.capacity() == 0) {
        view = bytes.asReadOnlyBuffer();
      }
      return view.limit(at + length).position(at);
    }
    if (unwrapped.capacity() < length) {
      ByteBuffer larger = ByteBuffer.allocate(Math.min(Packet.MAX_BYTES, 2 * length));
      unwrappedView = larger.asReadOnlyBuffer();
      unwrapped = larger;
    }
    get(position, unwrapped, 0, length);
    return unwrappedView.limit(length).position(0);
  }

  /** Gives back what the budget counts, if the ring is empty. */
  public void trim() {
    if (oldest() == end && charge(bytes.capacity()) > 0) {
      free();
    }
  }

  /** Gives back all memory. The positions stay, but their records can no longer be read. */
  public void free() {
    budget.releaseRing(charge(bytes.capacity()));
    bytes = EMPTY;
    view = EMPTY;
  }

  private boolean grow(int capacity) {
    int more = charge(capacity) - charge(bytes.capacity());
    if (more > 0 && !budget.reserveRing(more)) {
      return false;
    }
    ByteBuffer larger;
    try {
      larger = ByteBuffer.allocate(capacity);
    } catch (OutOfMemoryError e) {
      budget.releaseRing(more);
      throw e;
    }
    // The old ring's bytes are at most two runs, and neither wraps in a ring twice as large.
    for (long position = oldest(); position < end; ) {
      int run = (int) Math.min(end - position, bytes.capacity() - index(position));
      larger.put((int) position & (capacity - 1), bytes, index(position), run);
      position += run;
    }
    bytes = larger;
    view = EMPTY;
    return true;
  }

  private static int charge(int capacity) {
    return Math.max(0, capacity - FREE_BYTES);
  }

  private int index(long position) {
    return (int) position & (bytes.capacity() - 1);
  }
}
