package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct sockaddr_in}. */
public final class SockaddrIn {
  public static final int SIN_FAMILY = 0;
  public static final int SIN_PORT = 2;
  public static final int SIN_ADDR = 4;

  private SockaddrIn() {}
}
