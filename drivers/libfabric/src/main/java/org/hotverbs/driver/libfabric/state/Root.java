package org.hotverbs.driver.libfabric.state;

/** An open device. */
public final class Root {
  public static final int FABRIC = 0;
  public static final int EVENTS = 8;
  public static final int ADDRESSES = 16;
  public static final int COMPLETIONS = 24;
  public static final int ENDPOINT = 32;

  /** What is readable when the provider has work, or -1. */
  public static final int DESCRIPTOR = 40;

  /** That of the slots. */
  public static final int REGISTRATION = 48;

  public static final int INJECT_BYTES = 56;

  /** Tells providers apart that cannot talk to each other. */
  public static final int PROTOCOL = 64;

  public static final int ADDRESS_FORMAT = 72;
  public static final int NAME_BYTES = 80;
  public static final int NAME = 88;
  public static final int PAIRS = 152;
  public static final int REGIONS = 160;
  public static final int PEERS = 168;
  public static final int QUEUES = 176;
  public static final int FREE_SLOTS = 184;
  public static final int FREE_COUNT = 200;
  public static final int UNPOSTED_SLOTS = 208;

  /** Pieces that have overtaken an earlier one. */
  public static final int EARLY_SLOTS = 224;

  /** The pairs that have something to send. */
  public static final int SENDERS = 240;

  /** The pairs that owe an acknowledgement, which may yet travel with a piece. */
  public static final int DEBTORS = 256;

  /** Whether anything may need a timer. */
  public static final int TIMED = 272;

  public static final int COUNTERS = 280;
  public static final int FIRST_SLOT = 408;
  public static final int LAST_SLOT = 416;
  public static final int BYTES = 424;

  private Root() {}
}
