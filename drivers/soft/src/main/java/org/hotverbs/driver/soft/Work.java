package org.hotverbs.driver.soft;

/** The layout of a posted request. A receive ends after its segments, as does a send. */
final class Work {
  static final int TOKEN = 0;
  static final int LENGTH = 8;
  static final int RECEIVE_SEGMENTS = 16;

  static final int OPCODE = 16;
  static final int FLAGS = 24;
  static final int FIRST_SEQUENCE = 32;
  static final int END_SEQUENCE = 40;
  static final int REMOTE_ADDRESS = 48;
  static final int REMOTE_KEY = 56;
  static final int OPERAND = 64;
  static final int EXPECTED = 72;

  /** The segments, or the data itself if the request is inline. */
  static final int SEND_SEGMENTS = 80;

  static final int SEGMENT_ADDRESS = 0;
  static final int SEGMENT_LENGTH = 8;
  static final int SEGMENT_KEY = 16;
  static final int SEGMENT_BYTES = 24;

  private Work() {}
}
