package org.hotverbs.driver.soft.shm;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.lang.invoke.VarHandle;
import java.util.function.LongConsumer;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.ffi.Raw;

/**
 * Writes the packets of one step into shared rings. A ring is only another wire: whenever it does
 * not serve, packets take UDP, and what stays behind in it is repaired like any loss.
 */
public final class RingWriter {
  /** The room that it needs for gathering small records. */
  public static final int BYTES = 8192;

  /**
   * A packet of this size is built in the ring, so that the reader can copy while the writer does.
   */
  private static final int LARGE_BYTES = 1024;

  private final LongConsumer wake;

  /**
   * Small records are built here, and enter the ring in one copy. Stores to the ring wait for the
   * reader's cache, and scattered ones would wait one after another.
   */
  private final long gathered;

  private int gatheredBytes;
  private boolean gathers;

  /** The attachment that was written to last in this step, or 0. */
  private long open;

  public RingWriter(long buffer, LongConsumer wake) {
    gathered = buffer;
    this.wake = wake;
  }

  public static boolean carries(long qp) {
    long ring = load(qp, Qp.OUTBOUND_RING);
    return ring != 0 && load(ring, Attachment.IN_USE) != 0;
  }

  /** Sends a queue pair's peer all packets by UDP, until it has emptied its ring. */
  public static void distrust(long qp) {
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
  public long reserve(long ring, int packetBytes, boolean udpIsSent) {
    if (load(ring, Attachment.IN_USE) == 0 && !(udpIsSent && startUsing(ring))) {
      return 0;
    }
    return reserveInUse(ring, packetBytes, ring == open);
  }

  /**
   * As {@link #reserve}, in a ring that {@link #carries} packets.
   *
   * @param inRun whether other packets go with it
   */
  public long reserveInUse(long ring, int packetBytes, boolean inRun) {
    if (!makeRoom(ring, SharedRing.recordBytes(packetBytes))) {
      store(ring, Attachment.IN_USE, 0);
      return 0;
    }
    gathers = inRun && packetBytes < LARGE_BYTES;
    if (!gathers || gatheredBytes > BYTES - 2 * LARGE_BYTES) {
      show();
    }
    return (gathers ? gathered + gatheredBytes : place(ring)) + SharedRing.MARK_BYTES;
  }

  /** Says whether a ring that is in use has a reader of runs, and room for one of so many bytes. */
  public boolean takesRun(long ring, int packetBytes) {
    return Raw.getLong(load(ring, Attachment.MAPPING) + SharedRing.TAKES_RUNS) != 0
        && makeRoom(ring, SharedRing.recordBytes(packetBytes));
  }

  /** Ends the packet that was reserved last. */
  public void commit(int packetBytes) {
    int bytes = SharedRing.recordBytes(packetBytes);
    if (gathers) {
      Raw.putInt(gathered + gatheredBytes, packetBytes);
      gatheredBytes += bytes;
      increase(open, Attachment.OFFSET, bytes);
    } else {
      append(open, packetBytes, load(open, Attachment.OFFSET) + bytes);
    }
  }

  /** Shows what was written, and wakes its reader if that sleeps. */
  public void flush() {
    long ring = open;
    if (ring == 0) {
      return;
    }
    show();
    open = 0;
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
    if (!makeRoom(ring, Long.BYTES)) {
      return false;
    }
    append(ring, SharedRing.AFTER_UDP, load(ring, Attachment.OFFSET) + Long.BYTES);
    store(ring, Attachment.IN_USE, 1);
    return true;
  }

  /** Sees to it that a record fits at the writer's place, and the empty mark after it. */
  private boolean makeRoom(long ring, int recordBytes) {
    if (ring != open) {
      flush();
      open = ring;
    }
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

  /** Shows a record that lies in the ring. */
  private void append(long ring, int mark, long nextOffset) {
    show();
    long at = place(ring);
    store(ring, Attachment.OFFSET, nextOffset);
    Raw.putInt(place(ring), 0);
    setMark(at, mark);
  }

  /** Shows the small records together, by writing the first one's mark last. */
  private void show() {
    int bytes = gatheredBytes;
    if (bytes > 0) {
      gatheredBytes = 0;
      long at = place(open) - bytes;
      Raw.putInt(gathered + bytes, 0);
      Raw.copy(gathered + SharedRing.MARK_BYTES, at + SharedRing.MARK_BYTES, bytes);
      setMark(at, Raw.getInt(gathered));
    }
  }

  private static void setMark(long record, int mark) {
    VarHandle.releaseFence();
    Raw.putInt(record, mark);
  }

  private static long place(long ring) {
    return load(ring, Attachment.MAPPING) + SharedRing.RECORDS + load(ring, Attachment.OFFSET);
  }
}
