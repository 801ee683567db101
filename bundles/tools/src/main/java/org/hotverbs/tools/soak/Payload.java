package org.hotverbs.tools.soak;

import java.nio.ByteBuffer;

/** Bytes that depend on a seed and on their place, so that none can stand in for another. */
final class Payload {
  private static final long MIX = 0x9e3779b97f4a7c15L;

  private Payload() {}

  /** Writes at least eight bytes, of which the first eight are the seed. */
  static void write(ByteBuffer memory, int offset, int length, long seed) {
    memory.putLong(offset, seed);
    int at = Long.BYTES;
    for (; at + Long.BYTES <= length; at += Long.BYTES) {
      memory.putLong(offset + at, word(seed, at));
    }
    for (; at < length; at++) {
      memory.put(offset + at, (byte) (word(seed, at) >>> 56));
    }
  }

  static boolean matches(ByteBuffer memory, int offset, int length, long seed) {
    long differences = memory.getLong(offset) ^ seed;
    int at = Long.BYTES;
    for (; at + Long.BYTES <= length; at += Long.BYTES) {
      differences |= memory.getLong(offset + at) ^ word(seed, at);
    }
    for (; at < length; at++) {
      differences |= memory.get(offset + at) ^ (byte) (word(seed, at) >>> 56);
    }
    return differences == 0;
  }

  /** Returns a length from 8 to {@code max}: mostly short, and one time in eight anything. */
  static int lengthFor(long seed, int max) {
    int random = (int) (word(seed, 0) >>> 40);
    return Long.BYTES + (random >>> 3) % ((random & 7) == 0 ? max - Long.BYTES + 1 : 256);
  }

  private static long word(long seed, int at) {
    long mixed = (seed * MIX + at + 1) * MIX;
    return (mixed ^ mixed >>> 29) * MIX;
  }
}
