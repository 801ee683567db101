package org.hotverbs.channel.internal.link;

import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.ReceiveQueue;

/** Gives packet buffers back to a receive queue, and keeps those that it does not take at once. */
final class ReceivePoster {
  private final ReceiveQueue queue;
  private final MemoryRegion memory;
  private final int link;
  private final ReceiveBatch batch = new ReceiveBatch();
  private final int[] offsets;
  private int count;

  /** Starts with so many buffers, the first of which is at a slot of the memory. */
  ReceivePoster(ReceiveQueue queue, MemoryRegion memory, int link, int firstSlot, int slots) {
    this.queue = queue;
    this.memory = memory;
    this.link = link;
    offsets = new int[slots];
    while (count < slots) {
      add((firstSlot + count) * Packet.MAX_BYTES);
    }
  }

  int waiting() {
    return count;
  }

  void add(int offset) {
    offsets[count++] = offset;
  }

  /** Returns false if some are left, as they are while the driver is being replaced. */
  boolean post() {
    if (count > 0) {
      batch.clear();
      for (int i = count - 1; i >= 0; i--) {
        batch.receive(
            RequestId.of(link, RequestId.RECEIVE, offsets[i]),
            memory,
            offsets[i],
            Packet.MAX_BYTES);
      }
      count -= queue.post(batch);
    }
    return count == 0;
  }
}
