package org.hotverbs.netty;

import java.util.concurrent.atomic.LongAdder;

/** Counts the connections of this process, open or closed, that have been on TCP all along. */
public final class HotverbsTransport {
  static final LongAdder DIALLED = new LongAdder();
  static final LongAdder ACCEPTED = new LongAdder();

  private HotverbsTransport() {}

  /** Returns how many of its clients' connections have never moved. */
  public static long tcpFallbacks() {
    return DIALLED.sum();
  }

  /** Returns how many of its servers' connections have never moved. */
  public static long tcpClients() {
    return ACCEPTED.sum();
  }
}
