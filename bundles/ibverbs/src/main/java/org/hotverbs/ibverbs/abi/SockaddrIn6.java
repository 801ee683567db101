package org.hotverbs.ibverbs.abi;

/** Offsets in {@code struct sockaddr_in6}. */
public final class SockaddrIn6 {
  public static final int SIZEOF = 28;
  public static final int SIN6_ADDR = 8;
  public static final int SIN6_SCOPE_ID = 24;

  private SockaddrIn6() {}
}
