package org.hotverbs.driver.soft;

import static org.hotverbs.driver.soft.Words.load;
import static org.hotverbs.driver.soft.Words.store;

import java.lang.invoke.VarHandle;
import java.util.function.LongConsumer;
import org.hotverbs.ffi.Raw;

/**
 * Writes the packets of one step into shared rings. A ring is only another wire: whenever it does
 * not serve, packets take UDP, and what stays behind in it is repaired like any loss.
 */
final class RingWriter {
  /** A packet of this size is shown at once, so that the reader can copy while the writer does. */
  private static final int LARGE_BYTES = 1024;

  private final LongConsumer wake;

  /** The attachment that was written to last in this step, or 0. */
  private long open;

  // Small records are shown together, by writing the first one's mark last.
  private long hiddenAt;
  private int hiddenMark;

  RingWriter(LongConsumer wake) {
    this.wake = wake;
  }

  static boolean carries(long qp) {
    long ring = load(qp, Qp.OUTBOUND_RING);
    return ring != 0 && load(ring, Attachment.IN_USE) != 0;
  }

  /** Sends a queue pair's peer all packets by UDP, until it has emptied its ring. */
  static void distrust(long qp) {
    long ring = load(qp, Qp.OUTBOUND_RING);
    if (ring != 0) {
      store(ring, Attachment.IN_USE, 0);
    }
  }

  /**
   * Returns where a packet of at most so many bytes goes, or 0 if it must take UDP.
   *
   * @param udpIsSent whether all packets for UDP have left
   */
  long reserve(long ring, int packetBytes, boolean udpIsSent) {
    if (load(ring, Attachment.IN_USE) == 0 && !(udpIsSent && startUsing(ring))) {
      return 0;
    }
    if (ring != open) {
      flush();
      open = ring;
    }
    if (!makeRoom(ring, SharedRing.recordBytes(packetBytes))) {
      store(ring, Attachment.IN_USE, 0);
      return 0;
    }
    return place(ring) + SharedRing.MARK_BYTES;
  }

  /** Ends the packet that was reserved last. */
  void commit(int packetBytes) {
    append(open, packetBytes, load(open, Attachment.OFFSET) + SharedRing.recordBytes(packetBytes));
    if (packetBytes >= LARGE_BYTES) {
      show();
    }
  }

  /** Shows what was written, and wakes its reader if that sleeps. */
  void flush() {
    long ring = open;
    if (ring == 0) {
      return;
    }
    open = 0;
    show();
    VarHandle.fullFence(); // The reader sets its flag and then looks; this end does the reverse.
    long flag = load(ring, Attachment.MAPPING) + SharedRing.SLEEPING;
    if (Raw.getLongVolatile(flag) != 0) {
      Raw.putLongRelease(flag, 0);
      wake.accept(ring);
    }
  }

  private boolean startUsing(long ring) {
    long mapping = load(ring, Attachment.MAPPING);
    if (load(ring, Attachment.ENDED) != 0
        || Raw.getLongVolatile(mapping + SharedRing.ATTACHED) != 1
        || Raw.getLongVolatile(mapping + SharedRing.HEAD) != load(ring, Attachment.OFFSET)) {
      return false;
    }
    flush();
    open = ring;
    if (!makeRoom(ring, Long.BYTES)) {
      return false;
    }
    append(ring, SharedRing.AFTER_UDP, load(ring, Attachment.OFFSET) + Long.BYTES);
    store(ring, Attachment.IN_USE, 1);
    return true;
  }

  /** Sees to it that a record fits at the writer's place, and the empty mark after it. */
  private boolean makeRoom(long ring, int recordBytes) {
    long offset = load(ring, Attachment.OFFSET);
    int needed = recordBytes + Long.BYTES;
    if (offset + needed <= load(ring, Attachment.LIMIT)) {
      return true;
    }
    long head = Raw.getLongVolatile(load(ring, Attachment.MAPPING) + SharedRing.HEAD);
    if (head < 0 || head > SharedRing.CAPACITY) {
      return false;
    }
    long limit = head > offset ? head : SharedRing.CAPACITY;
    if (offset + needed > limit) {
      if (head > offset || needed > head) {
        return false;
      }
      append(ring, SharedRing.WRAP, 0);
      limit = head;
    }
    store(ring, Attachment.LIMIT, limit);
    return true;
  }

  private void append(long ring, int mark, long nextOffset) {
    long at = place(ring);
    store(ring, Attachment.OFFSET, nextOffset);
    Raw.putInt(place(ring), 0);
    if (hiddenAt == 0) {
      hiddenAt = at;
      hiddenMark = mark;
    } else {
      Raw.putInt(at, mark);
    }
  }

  private void show() {
    if (hiddenAt != 0) {
      VarHandle.releaseFence();
      Raw.putInt(hiddenAt, hiddenMark);
      hiddenAt = 0;
    }
  }

  private static long place(long ring) {
    return load(ring, Attachment.MAPPING) + SharedRing.RECORDS + load(ring, Attachment.OFFSET);
  }
}
