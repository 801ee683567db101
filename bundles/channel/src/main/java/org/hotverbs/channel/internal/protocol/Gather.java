package org.hotverbs.channel.internal.protocol;

import java.nio.ByteBuffer;

/**
 * A place in the remaining bytes of several buffers. Their positions move only at the end, since
 * one buffer may stand in the array twice.
 */
public final class Gather {
  private static final ByteBuffer[] NOTHING = {};

  private ByteBuffer[] parts = NOTHING;
  private int first;
  private int current;
  private int skipped;

  /** Returns how many bytes remain in {@code count} buffers of an array, from {@code first} on. */
  public static long remaining(ByteBuffer[] parts, int first, int count) {
    long length = 0;
    for (int i = first; i < first + count; i++) {
      length += parts[i].remaining();
    }
    return length;
  }

  public Gather start(ByteBuffer[] buffers, int firstBuffer) {
    parts = buffers;
    first = firstBuffer;
    current = firstBuffer;
    skipped = 0;
    return this;
  }

  /** Moves the buffers' positions past what has been taken. */
  public void finish() {
    int position = skipped > 0 ? position() : 0;
    for (int i = first; i < current; i++) {
      parts[i].position(parts[i].limit());
    }
    if (skipped > 0) {
      parts[current].position(position);
    }
    parts = NOTHING;
  }

  /** Returns the buffer with the next byte, of which there must be one. */
  ByteBuffer buffer() {
    while (skipped == parts[current].remaining()) {
      current++;
      skipped = 0;
    }
    return parts[current];
  }

  int position() {
    return parts[current].position() + skipped;
  }

  void skip(int bytes) {
    skipped += bytes;
  }
}
