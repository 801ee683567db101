package org.hotverbs.driver.soft;

/** The layout of an answer to a read or an atomic that waits to be sent. */
final class Reply {
  /** Leaves room for repeated requests beside new ones. */
  static final int CAPACITY = 2 * Limits.READ_DEPTH;

  static final int KIND = 0;
  static final int PSN = 8;

  /** A read's remote address, or an atomic's result. */
  static final int VALUE = 16;

  static final int KEY = 24;
  static final int LENGTH = 32;
  static final int PACKETS_SENT = 40;
  static final int REPEATED = 48;
  static final int BYTES = 56;

  private Reply() {}

  static long at(long qp, long index) {
    return qp + Qp.REPLIES + (index & (CAPACITY - 1)) * BYTES;
  }
}
