package org.hotverbs.driver.soft.packet;

/** The first byte of an acknowledgement header. */
public final class Syndrome {
  public static final int TYPE_MASK = 0xe0;
  public static final int TYPE_ACK = 0x00;
  public static final int TYPE_RNR = 0x20;

  /** An ACK that offers no credits: flow control is left to RNR. */
  public static final int ACK = 0x1f;

  public static final int SEQUENCE_ERROR = 0x60;
  public static final int INVALID_REQUEST = 0x61;
  public static final int ACCESS_ERROR = 0x62;
  public static final int OPERATION_ERROR = 0x63;

  private static final int TIMER_MASK = 0x1f;
  private static final long TIMER_UNIT_NANOS = 10_000;

  private Syndrome() {}

  /**
   * Decodes an RNR timer: 1, 2, 3, 4, 6, 8, 12... units for the codes from 1, and 0 is the longest.
   */
  public static long rnrDelayNanos(int syndrome) {
    int code = syndrome & TIMER_MASK;
    if (code == 1) {
      return TIMER_UNIT_NANOS;
    }
    int step = code == 0 ? TIMER_MASK + 1 : code;
    return (TIMER_UNIT_NANOS * (2 + step % 2)) << (step / 2 - 1);
  }
}
