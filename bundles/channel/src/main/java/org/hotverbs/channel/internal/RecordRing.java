package org.hotverbs.channel.internal;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.wire.Packet;

/** A stretch of a channel's stream. It starts empty and grows; credit bounds it. */
final class RecordRing {
  private static final int MIN_BYTES = 256;

  private ByteBuffer bytes = ByteBuffer.allocate(0);
  private long start;
  private long end;

  long start() {
    return start;
  }

  long end() {
    return end;
  }

  int intAt(long position) {
    return bytes.getInt(index(position));
  }

  /** Returns the position of the record after the one at this position. */
  long next(long position) {
    return position + Packet.recordBytes(intAt(position));
  }

  void removeFirst() {
    start = next(start);
  }

  /** Adds a record with its length filled in, and returns its position. */
  long add(int messageLength) {
    int needed = (int) (end - start) + Packet.recordBytes(messageLength);
    if (needed > bytes.capacity()) {
      grow(needed);
    }
    long position = end;
    putInt(position, messageLength);
    end = next(position);
    return position;
  }

  void putInt(long position, int value) {
    bytes.putInt(index(position), value);
  }

  void put(long position, ByteBuffer from, int offset, int length) {
    int first = Math.min(length, bytes.capacity() - index(position));
    bytes.put(index(position), from, offset, first);
    if (first < length) {
      bytes.put(0, from, offset + first, length - first);
    }
  }

  void get(long position, ByteBuffer to, int offset, int length) {
    int first = Math.min(length, bytes.capacity() - index(position));
    to.put(offset, bytes, index(position), first);
    if (first < length) {
      to.put(offset + first, bytes, 0, length - first);
    }
  }

  private void grow(int needed) {
    ByteBuffer held = ByteBuffer.allocate((int) (end - start));
    if (end > start) {
      get(start, held, 0, held.capacity());
    }
    bytes = ByteBuffer.allocate(Math.max(MIN_BYTES, Integer.highestOneBit(needed - 1) << 1));
    put(start, held, 0, held.capacity());
  }

  private int index(long position) {
    return (int) position & (bytes.capacity() - 1);
  }
}
