package org.hotverbs.driver.soft.state;

/** The layout of a posted request. A receive ends after its segments, as does a send. */
public final class Work {
  public static final int TOKEN = 0;
  public static final int LENGTH = 8;
  public static final int RECEIVE_SEGMENTS = 16;

  public static final int OPCODE = 16;
  public static final int FLAGS = 24;
  public static final int FIRST_SEQUENCE = 32;
  public static final int END_SEQUENCE = 40;
  public static final int REMOTE_ADDRESS = 48;
  public static final int REMOTE_KEY = 56;
  public static final int OPERAND = 64;
  public static final int EXPECTED = 72;

  /** The segments, or the data itself if the request is inline. */
  public static final int SEND_SEGMENTS = 80;

  public static final int SEGMENT_ADDRESS = 0;
  public static final int SEGMENT_LENGTH = 8;
  public static final int SEGMENT_KEY = 16;
  public static final int SEGMENT_BYTES = 24;

  private Work() {}
}
