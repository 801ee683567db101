package org.hotverbs.driver.soft;

/** Arithmetic on 24-bit packet sequence numbers. */
final class Psn {
  static final int MASK = 0xffffff;

  private Psn() {}

  /** Returns how far {@code psn} is ahead of {@code base}, or behind it if negative. */
  static int distance(long base, long psn) {
    return (int) (psn - base) << 8 >> 8;
  }

  /** Returns how many sequence numbers a message takes. */
  static int packets(long length, int mtu) {
    return length == 0 ? 1 : (int) ((length - 1) >>> Integer.numberOfTrailingZeros(mtu)) + 1;
  }
}
