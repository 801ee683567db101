package org.hotverbs.driver.soft;

/** What a software device can hold. The layouts depend on these. */
final class Limits {
  static final int QUEUE_PAIRS = 1 << 14;
  static final int COMPLETION_QUEUES = 1 << 14;
  static final int QUEUE_DEPTH = 1 << 16;
  static final int COMPLETIONS = 1 << 22;
  static final int SEGMENTS = 32;
  static final int INLINE_BYTES = 1024;
  static final int MESSAGE_BYTES = 1 << 30;
  static final int READ_DEPTH = 16;
  static final int MIN_MTU = 256;
  static final int MAX_MTU = 4096;

  private Limits() {}
}
