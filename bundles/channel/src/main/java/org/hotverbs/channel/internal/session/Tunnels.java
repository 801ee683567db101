package org.hotverbs.channel.internal.session;

import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * Finds out whether a session runs through a tunnel, such as WireGuard's. Used under the domain's
 * lock.
 */
final class Tunnels {
  /** Listing the interfaces is slow, and a thousand channels may ask at once. */
  private static final long MEMORY_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Map<InetAddress, Optional<String>> known = new HashMap<>();
  private long knownSince;

  /** Returns the name of the point-to-point interface that has an address, if one does. */
  Optional<String> at(InetAddress own) {
    long now = System.nanoTime();
    if (known.isEmpty() || now - knownSince > MEMORY_NANOS) {
      known.clear();
      knownSince = now;
    }
    return own.isLoopbackAddress() ? Optional.empty() : known.computeIfAbsent(own, Tunnels::lookUp);
  }

  private static Optional<String> lookUp(InetAddress own) {
    try {
      NetworkInterface found = NetworkInterface.getByInetAddress(own);
      return found != null && found.isPointToPoint()
          ? Optional.of(found.getName())
          : Optional.empty();
    } catch (SocketException e) {
      return Optional.of("that may be at " + own.getHostAddress() + " (" + e.getMessage() + ")");
    }
  }
}
