package org.hotverbs.driver.libfabric.state;

/** A registered buffer for one message, which follows it. Its address is the provider's context. */
public final class Slot {
  public static final int PROVIDERS_OWN = 0;
  public static final int NEXT = 64;

  /** It is 0 in a slot that receives. */
  public static final int PEER = 72;

  public static final int LENGTH = 80;
  public static final int AGE = 88;
  public static final int BYTES = 128;

  private Slot() {}
}
