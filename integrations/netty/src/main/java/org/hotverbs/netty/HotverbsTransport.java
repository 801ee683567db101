package org.hotverbs.netty;

import org.hotverbs.netty.internal.TcpFallbacks;

/** Counts the connections of this process that use TCP although Hotverbs was asked for. */
public final class HotverbsTransport {
  private HotverbsTransport() {}

  /** Returns how many connections of clients have fallen back to TCP. */
  public static long tcpFallbacks() {
    return TcpFallbacks.dialled();
  }

  /** Returns how many plain TCP connections the servers have taken. */
  public static long tcpClients() {
    return TcpFallbacks.accepted();
  }
}
