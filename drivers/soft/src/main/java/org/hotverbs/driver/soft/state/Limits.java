package org.hotverbs.driver.soft.state;

/** What a software device can hold. The layouts depend on these. */
public final class Limits {
  public static final int QUEUE_PAIRS = 1 << 14;
  public static final int COMPLETION_QUEUES = 1 << 14;
  public static final int QUEUE_DEPTH = 1 << 16;
  public static final int COMPLETIONS = 1 << 22;
  public static final int SEGMENTS = 32;
  public static final int INLINE_BYTES = 1024;
  public static final int MESSAGE_BYTES = 1 << 30;
  public static final int READ_DEPTH = 16;
  public static final int MIN_MTU = 256;
  public static final int MAX_MTU = 4096;

  private Limits() {}
}
