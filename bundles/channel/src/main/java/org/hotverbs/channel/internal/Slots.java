package org.hotverbs.channel.internal;

import org.hotverbs.channel.internal.wire.Packet;

/** The free packet buffers of a rail, by offset. */
final class Slots {
  static final int NONE = -1;

  private final int[] free;
  private int count;

  Slots(int slots) {
    free = new int[slots];
    while (count < slots) {
      give(count * Packet.MAX_BYTES);
    }
  }

  int available() {
    return count;
  }

  int take() {
    return count == 0 ? NONE : free[--count];
  }

  void give(int offset) {
    free[count++] = offset;
  }
}
