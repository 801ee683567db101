package org.hotverbs.channel.internal.connect;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.hotverbs.channel.internal.device.LinkSpec;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.jspecify.annotations.Nullable;

/**
 * What a domain's channels have lately found out about routes, so that the next need not find it
 * again. It only changes where a search starts. Used under the domain's lock.
 */
final class RouteHealth {
  private static final int MAX_ROUTES = 4096;

  /** As long as Linux keeps a path's MTU. */
  private static final Duration MTU_LIFETIME = Duration.ofMinutes(10);

  private record Finding<T>(T value, long expiry) {}

  private final DomainLoop loop;
  private final Map<Route, Finding<String>> failures = new LinkedHashMap<>();
  private final Map<Route, Finding<Integer>> mtus = new LinkedHashMap<>();

  RouteHealth(DomainLoop loop) {
    this.loop = loop;
  }

  /** Returns why the route did not work a short while ago, if it did not. */
  @Nullable String failure(Route route) {
    return recall(failures, route);
  }

  int maxMtu(Route route) {
    Integer found = recall(mtus, route);
    return found == null ? LinkSpec.MAX_MTU : found;
  }

  void failed(Route route, String why, Duration memory) {
    if (!route.isLoopback()) {
      remember(failures, route, why, memory);
    }
  }

  void worked(Route route, int maxMtu) {
    failures.remove(route);
    if (maxMtu < maxMtu(route)) {
      remember(mtus, route, maxMtu, MTU_LIFETIME);
      loop.log(
          Level.WARNING,
          "large packets vanish from "
              + route
              + ", so channels use MTU "
              + maxMtu
              + " there; give every hop the same MTU, or set hotverbs.fabric.mtu="
              + maxMtu
              + " to save the search");
    }
  }

  private static <T> @Nullable T recall(Map<Route, Finding<T>> findings, Route route) {
    Finding<T> finding = findings.isEmpty() ? null : findings.get(route);
    return finding == null || System.nanoTime() - finding.expiry > 0 ? null : finding.value;
  }

  private static <T> void remember(
      Map<Route, Finding<T>> findings, Route route, T value, Duration lifetime) {
    findings.remove(route);
    findings.put(route, new Finding<>(value, System.nanoTime() + lifetime.toNanos()));
    if (findings.size() > MAX_ROUTES) {
      findings.remove(findings.keySet().iterator().next());
    }
  }
}
