package org.hotverbs.channel.internal.upgrade;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The routes that a domain's channels should leave alone for now, so that the next channel need not
 * find that out again. Times are those of the caller's clock.
 */
public final class RouteHealth {
  private static final int MAX_ROUTES = 4096;

  /** Software devices of different processes look alike. */
  private record Key(Route route, long peerProcess) {}

  record Hold(String reason, long until) {}

  private final Map<Key, Hold> holds = new LinkedHashMap<>();

  @Nullable Hold find(Route route, long peerProcess, long now) {
    Hold hold = holds.isEmpty() ? null : holds.get(new Key(route, peerProcess));
    return hold == null || now - hold.until >= 0 ? null : hold;
  }

  void hold(Route route, long peerProcess, Hold hold) {
    Key key = new Key(route, peerProcess);
    holds.remove(key);
    holds.put(key, hold);
    if (holds.size() > MAX_ROUTES) {
      holds.remove(holds.keySet().iterator().next());
    }
  }

  void forget(Route route, long peerProcess) {
    holds.remove(new Key(route, peerProcess));
  }
}
