package org.hotverbs.driver.soft.state;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;

/**
 * An off-heap queue with one producer and one consumer. It never checks for room: the manager
 * counts what is outstanding.
 */
public final class Ring {
  private static final int MASK = 0;
  private static final int STRIDE = 8;

  /** A completion queue's number, or a shared receive queue's completion queue. */
  public static final int TAG = 16;

  private static final int TAIL = 64;
  private static final int HEAD = 128;
  private static final int SLOTS = 192;

  private Ring() {}

  public static long create(Holdings holdings, int capacity, int slotBytes) {
    int slots = Integer.highestOneBit(2 * capacity - 1);
    int stride = (slotBytes + Long.BYTES - 1) & -Long.BYTES;
    long ring = holdings.allocate(SLOTS + slots * stride);
    store(ring, MASK, slots - 1);
    store(ring, STRIDE, stride);
    return ring;
  }

  public static int stride(long ring) {
    return (int) load(ring, STRIDE);
  }

  public static long slot(long ring, long index) {
    return ring + SLOTS + (index & load(ring, MASK)) * load(ring, STRIDE);
  }

  public static long head(long ring) {
    return load(ring, HEAD);
  }

  public static long tail(long ring) {
    return Raw.getLongVolatile(ring + TAIL);
  }

  /** As {@link #tail}, for the producer, which needs no ordering. */
  public static long ownTail(long ring) {
    return load(ring, TAIL);
  }

  public static boolean isEmpty(long ring) {
    return head(ring) == tail(ring);
  }

  public static void publish(long ring, long tail) {
    Raw.putLongRelease(ring + TAIL, tail);
  }

  public static void consume(long ring, long head) {
    store(ring, HEAD, head);
  }
}
