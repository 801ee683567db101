package org.hotverbs.driver.libfabric.state;

/** Another endpoint, in the provider's table of addresses. */
public final class Peer {
  public static final int ADDRESS = 0;
  public static final int USERS = 8;

  /** How many of our messages to it the provider still has. */
  public static final int SLOTS = 16;

  /** Whether it has said anything since the last tick. */
  public static final int HEARD = 24;

  /** The last round in which the provider took nothing for it. */
  public static final int BLOCKED_IN = 32;

  public static final int NAME = 40;
  public static final int BYTES = 104;

  private Peer() {}
}
