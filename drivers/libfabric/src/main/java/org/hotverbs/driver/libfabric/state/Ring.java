package org.hotverbs.driver.libfabric.state;

import org.hotverbs.ffi.Holdings;

/** Requests or completions in order. The entries follow. */
public final class Ring {
  public static final int STRIDE = 0;
  public static final int MASK = 8;
  public static final int HEAD = 16;
  public static final int TAIL = 24;

  /** The ring that its requests report to. */
  public static final int COMPLETIONS = 32;

  public static final int NUMBER = 40;

  /** The pairs that have turned a message away for lack of a receive. */
  public static final int WAITERS = 48;

  public static final int BYTES = 64;

  public static long create(Holdings holdings, int depth, int stride, long completions) {
    int entries = Integer.highestOneBit(2 * depth - 1);
    long ring = holdings.allocate(BYTES + entries * stride);
    Words.set(ring, STRIDE, stride);
    Words.set(ring, MASK, entries - 1L);
    Words.set(ring, COMPLETIONS, completions);
    return ring;
  }

  public static long entry(long ring, long place) {
    return ring + BYTES + (place & Words.get(ring, MASK)) * Words.get(ring, STRIDE);
  }

  public static boolean isEmpty(long ring) {
    return Words.get(ring, HEAD) == Words.get(ring, TAIL);
  }

  public static long oldest(long ring) {
    return entry(ring, Words.get(ring, TAIL));
  }

  public static long append(long ring) {
    return entry(ring, Words.add(ring, HEAD, 1) - 1);
  }

  private Ring() {}
}
