package org.hotverbs.driver.soft.packet;

/** Arithmetic on 24-bit packet sequence numbers. */
public final class Psn {
  public static final int MASK = 0xffffff;

  private Psn() {}

  /** Returns how far {@code psn} is ahead of {@code base}, or behind it if negative. */
  public static int distance(long base, long psn) {
    return (int) (psn - base) << 8 >> 8;
  }

  /** Returns how many sequence numbers a message takes. */
  public static int packets(long length, int mtu) {
    return length == 0 ? 1 : (int) ((length - 1) >>> Integer.numberOfTrailingZeros(mtu)) + 1;
  }
}
