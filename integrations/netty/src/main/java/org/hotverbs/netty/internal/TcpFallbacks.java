package org.hotverbs.netty.internal;

import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/** Counts and logs the connections that use TCP, and remembers the servers that needed it. */
public final class TcpFallbacks {
  /** For so long, further connections to such a server do not try Hotverbs first. */
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(30);

  private static final int MAX_PEERS = 4096;

  private static final LongAdder DIALLED = new LongAdder();
  private static final LongAdder ACCEPTED = new LongAdder();

  /** When each server last failed, and when each client's host was last seen. */
  private static final Map<Object, Long> PEERS = new LinkedHashMap<>();

  private TcpFallbacks() {}

  public static long dialled() {
    return DIALLED.sum();
  }

  public static long accepted() {
    return ACCEPTED.sum();
  }

  static synchronized boolean isKnownToNeedTcp(InetSocketAddress server) {
    Long failed = PEERS.get(server);
    return failed != null && System.nanoTime() - failed < RETRY_NANOS;
  }

  /** Notes that what was known of a server no longer holds. */
  static synchronized void forget(InetSocketAddress server) {
    PEERS.remove(server);
  }

  static void fellBack(InetSocketAddress server, Throwable cause) {
    if (remember(server)) {
      Housekeeping.LOG.log(Level.WARNING, "falling back to TCP: " + cause.getMessage());
    }
  }

  static void countDialled() {
    DIALLED.increment();
  }

  static void accepted(InetAddress client) {
    ACCEPTED.increment();
    if (remember(client)) {
      Housekeeping.LOG.log(
          Level.INFO,
          "serving " + client.getHostAddress() + " over TCP, as it did not ask for Hotverbs");
    }
  }

  /** Returns whether the peer is new. */
  private static synchronized boolean remember(Object peer) {
    boolean first = PEERS.put(peer, System.nanoTime()) == null;
    if (PEERS.size() > MAX_PEERS) {
      PEERS.remove(PEERS.keySet().iterator().next());
    }
    return first;
  }
}
