package org.hotverbs.driver.libfabric.state;

/**
 * A registered buffer for one message, which follows it. It starts at a multiple of 64, and the
 * provider's context of 64 bytes lies in one of its first {@link #CONTEXTS} words.
 */
public final class Slot {
  public static final int CONTEXTS = 8;
  public static final int NEXT = 128;

  /** It is 0 in a slot that receives. */
  public static final int PEER = 136;

  public static final int LENGTH = 144;
  public static final int AGE = 152;

  /** The context under which the provider has it, or 0. */
  public static final int LENT_AS = 160;

  public static final int FAILURES = 168;
  public static final int BYTES = 192;

  private Slot() {}
}
