package org.hotverbs.driver.libfabric.state;

/** What a poll reports. */
public final class Completion {
  public static final int TOKEN = 0;
  public static final int PAIR_NUMBER = 8;
  public static final int STATUS = 16;
  public static final int OPCODE = 24;
  public static final int LENGTH = 32;
  public static final int IMMEDIATE = 40;
  public static final int BYTES = 48;

  private Completion() {}
}
