package org.hotverbs.driver.libfabric.state;

/** A request. Its segments follow, and then its inline bytes. */
public final class Work {
  public static final int TOKEN = 0;
  public static final int OPCODE = 8;
  public static final int FLAGS = 16;
  public static final int LENGTH = 24;
  public static final int REMOTE_ADDRESS = 32;
  public static final int REMOTE_KEY = 40;
  public static final int OPERAND = 48;
  public static final int EXPECTED = 56;
  public static final int FIRST_PIECE = 64;
  public static final int END_PIECE = 72;
  public static final int BYTES = 80;

  public static final int SEGMENT_ADDRESS = 0;
  public static final int SEGMENT_LENGTH = 8;
  public static final int SEGMENT_KEY = 16;
  public static final int SEGMENT_BYTES = 24;

  private Work() {}
}
