package org.hotverbs.driver.soft.state;

/** The layout of an answer to a read or an atomic that waits to be sent. */
public final class Reply {
  /** Leaves room for repeated requests beside new ones. */
  public static final int CAPACITY = 2 * Limits.READ_DEPTH;

  public static final int KIND = 0;
  public static final int PSN = 8;

  /** A read's remote address, or an atomic's result. */
  public static final int VALUE = 16;

  public static final int KEY = 24;
  public static final int LENGTH = 32;
  public static final int PACKETS_SENT = 40;
  public static final int REPEATED = 48;
  static final int BYTES = 56;

  private Reply() {}

  public static long at(long qp, long index) {
    return qp + Qp.REPLIES + (index & (CAPACITY - 1)) * BYTES;
  }
}
