package org.hotverbs.channel.internal.link;

import java.io.IOException;
import java.nio.file.Path;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.spi.DirectMemory;
import org.hotverbs.spi.Memlock;

/**
 * Decides how many packet buffers a port gets. Each takes an eighth of what is left of half the
 * process's limit, so the first ports are deep, and dozens still fit. Thread-safe.
 */
final class PacketMemory {
  static final int MIN_SLOTS = 4;
  static final int MAX_SLOTS = 128;

  /** One buffer for sending and one for receiving. */
  static final int SLOT_BYTES = 2 * Packet.MAX_BYTES;

  private static long directBytes;
  private static long lockedBytes;

  private PacketMemory() {}

  /** Returns how much memory a device may pin for this process. It reads files. */
  static long lockLimit(PortAddress port) {
    try {
      Memlock memlock = port.isSoftware() ? null : Memlock.of(Path.of("/proc/self"));
      return memlock == null || memlock.exempt() ? Long.MAX_VALUE : memlock.bytes();
    } catch (IOException noProc) {
      return Long.MAX_VALUE; // If that is wrong, the port is opened again with the fewest buffers.
    }
  }

  static synchronized int take(int most, long lockLimit) {
    int slots =
        Math.min(
            most,
            Math.min(slotsIn(DirectMemory.limit(), directBytes), slotsIn(lockLimit, lockedBytes)));
    count(slots, lockLimit);
    return slots;
  }

  static synchronized void give(int slots, long lockLimit) {
    count(-slots, lockLimit);
  }

  static int slotsIn(long limit, long taken) {
    return (int) Math.max(MIN_SLOTS, Math.min(MAX_SLOTS, (limit / 2 - taken) / 8 / SLOT_BYTES));
  }

  private static void count(int slots, long lockLimit) {
    directBytes += (long) slots * SLOT_BYTES;
    lockedBytes += lockLimit == Long.MAX_VALUE ? 0 : (long) slots * SLOT_BYTES;
  }
}
