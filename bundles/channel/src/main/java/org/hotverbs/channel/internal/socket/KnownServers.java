package org.hotverbs.channel.internal.socket;

import java.net.InetSocketAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.wire.Reason;
import org.jspecify.annotations.Nullable;

/** The servers that streams cannot move to. A plain one should see a side connection seldom. */
final class KnownServers {
  private record Finding(Reason reason, long nanos, long until) {}

  private static final int MAX_SERVERS = 1024;
  private static final long MIN_NANOS = TimeUnit.MINUTES.toNanos(1);
  private static final long MAX_NANOS = TimeUnit.HOURS.toNanos(1);
  private static final Map<InetSocketAddress, Finding> FINDINGS = new LinkedHashMap<>();

  private KnownServers() {}

  /** Returns why not to ask a server now, if there is a reason. */
  static synchronized @Nullable Reason obstacle(InetSocketAddress server) {
    Finding finding = FINDINGS.get(server);
    return finding != null && finding.until - System.nanoTime() > 0 ? finding.reason : null;
  }

  static synchronized void refused(InetSocketAddress server, Reason reason) {
    if (obstacle(server) != null) {
      return;
    }
    Finding last = FINDINGS.remove(server);
    long nanos = last == null ? MIN_NANOS : Math.min(MAX_NANOS, 2 * last.nanos);
    FINDINGS.put(server, new Finding(reason, nanos, System.nanoTime() + nanos));
    if (FINDINGS.size() > MAX_SERVERS) {
      FINDINGS.remove(FINDINGS.keySet().iterator().next());
    }
  }

  static synchronized void moved(InetSocketAddress server) {
    FINDINGS.remove(server);
  }
}
