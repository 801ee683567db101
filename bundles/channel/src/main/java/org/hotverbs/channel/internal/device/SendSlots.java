package org.hotverbs.channel.internal.device;

import org.hotverbs.channel.internal.protocol.Link;
import org.hotverbs.channel.internal.wire.Packet;

/** A port's free packet buffers, by offset. */
final class SendSlots {
  private final int[] free;
  private int count;

  SendSlots(int slots) {
    free = new int[slots];
    while (count < slots) {
      give(count * Packet.MAX_BYTES);
    }
  }

  int available() {
    return count;
  }

  int take() {
    return count == 0 ? Link.NO_PACKET : free[--count];
  }

  void give(int offset) {
    free[count++] = offset;
  }
}
