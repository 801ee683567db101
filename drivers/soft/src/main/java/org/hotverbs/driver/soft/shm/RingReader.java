package org.hotverbs.driver.soft.shm;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.lang.invoke.VarHandle;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.ffi.Raw;

/** Hands the packets in a device's inbound rings to the transport, whatever their writers do. */
public final class RingReader {
  /** Takes any bytes that a peer has put into its ring. The reader counts them. */
  public interface Sink {
    void receiveShared(long address, int length, Endpoint source, long now);
  }

  // One ring's share of a step, after which its writer is owed an acknowledgement.
  private static final int SHARE_RECORDS = 64;
  private static final int SHARE_BYTES = 64 << 10;

  /** A flood of datagrams must not hold a ring up for longer. */
  private static final long MAX_UDP_WAIT_NANOS = 1_000_000;

  private final DeviceState state;
  private final Sink sink;
  private final BooleanSupplier serving;
  private final LongConsumer drop;

  private final Endpoint source = new Endpoint();
  private boolean behind;
  private boolean awaitsSocket;

  /** It calls {@code drop} for a ring that is damaged, or that is empty and has ended. */
  public RingReader(DeviceState state, Sink sink, BooleanSupplier serving, LongConsumer drop) {
    this.state = state;
    this.sink = sink;
    this.serving = serving;
    this.drop = drop;
  }

  public boolean hasRings() {
    return first() != 0;
  }

  /** Says whether the last delivery left anything behind. */
  public boolean isBehind() {
    return behind;
  }

  /** Says whether a ring cannot go on before the socket has been emptied. */
  public boolean awaitsSocket() {
    return awaitsSocket;
  }

  /**
   * Delivers each ring's share; returns false if all were empty.
   *
   * @param socketEmptyAt when the socket was last found empty
   */
  public boolean deliver(long now, long socketEmptyAt) {
    boolean any = false;
    behind = false;
    awaitsSocket = false;
    for (long ring = first(), next; ring != 0; ring = next) {
      next = load(ring, Attachment.NEXT);
      if (hasRecord(ring)) {
        any = true;
        if (!deliverShare(ring, now, socketEmptyAt)) {
          state.count(Counter.SHM_ERRORS);
          drop.accept(ring);
        }
      } else if (load(ring, Attachment.ENDED) != 0) {
        drop.accept(ring);
      }
    }
    return any;
  }

  /**
   * Asks every writer for a datagram with its next packet. Returns false if one has come already.
   */
  public boolean prepareToSleep() {
    if (!hasRings()) {
      return true;
    }
    for (long ring = first(); ring != 0; ring = load(ring, Attachment.NEXT)) {
      long mapping = load(ring, Attachment.MAPPING);
      if (mapping != 0) {
        Raw.putLongRelease(mapping + SharedRing.SLEEPING, 1);
      }
    }
    VarHandle.fullFence();
    return !hasRecords();
  }

  public boolean hasRecords() {
    for (long ring = first(); ring != 0; ring = load(ring, Attachment.NEXT)) {
      if (hasRecord(ring)) {
        return true;
      }
    }
    return false;
  }

  /** Returns false if the ring is damaged. */
  private boolean deliverShare(long ring, long now, long socketEmptyAt) {
    long mapping = load(ring, Attachment.MAPPING);
    long records = mapping + SharedRing.RECORDS;
    int offset = (int) load(ring, Attachment.OFFSET);
    int packets = 0;
    int bytes = 0;
    Attachment.peerOf(ring, source);
    if (Raw.getLong(mapping + SharedRing.TAKES_RUNS) == 0) {
      Raw.putLong(mapping + SharedRing.TAKES_RUNS, 1);
    }
    for (int taken = 0, mark; (mark = markAt(records + offset)) != 0; taken++) {
      if (taken == SHARE_RECORDS || bytes >= SHARE_BYTES || !serving.getAsBoolean()) {
        behind = true;
        break;
      }
      int end = offset + SharedRing.recordBytes(Math.max(0, mark));
      if (mark == SharedRing.WRAP && offset != 0) {
        end = 0;
      } else if (mark > SharedRing.MAX_PACKET_BYTES || end > SharedRing.CAPACITY - Long.BYTES) {
        return false;
      } else if (mark > 0) {
        sink.receiveShared(records + offset + SharedRing.MARK_BYTES, mark, source, now);
        packets++;
        bytes += mark;
      } else if (mark != SharedRing.AFTER_UDP) {
        return false;
      } else if (mustAwaitSocket(ring, now, socketEmptyAt)) {
        behind = true;
        awaitsSocket = true;
        break;
      }
      offset = end;
    }
    store(ring, Attachment.OFFSET, offset);
    Raw.putLongRelease(mapping + SharedRing.HEAD, offset);
    increase(state.root(), Counter.RECEIVED_PACKETS.field(), packets);
    increase(state.root(), Counter.SHM_RECEIVED_PACKETS.field(), packets);
    increase(state.root(), Counter.RECEIVED_BYTES.field(), bytes);
    return true;
  }

  private static boolean mustAwaitSocket(long ring, long now, long socketEmptyAt) {
    long since = load(ring, Attachment.WAITING_SINCE);
    boolean waits = since == 0 || (socketEmptyAt < since && now - since < MAX_UDP_WAIT_NANOS);
    store(ring, Attachment.WAITING_SINCE, !waits ? 0 : since == 0 ? now : since);
    return waits;
  }

  static boolean hasRecord(long ring) {
    long mapping = load(ring, Attachment.MAPPING);
    return mapping != 0
        && markAt(mapping + SharedRing.RECORDS + load(ring, Attachment.OFFSET)) != 0;
  }

  private static int markAt(long record) {
    return (int) Raw.getLongVolatile(record);
  }

  private long first() {
    return load(state.root(), Root.INBOUND_RINGS);
  }
}
