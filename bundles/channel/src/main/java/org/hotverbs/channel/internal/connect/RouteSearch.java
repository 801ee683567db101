package org.hotverbs.channel.internal.connect;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.device.LinkSpec;
import org.hotverbs.channel.internal.device.PathProbe;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.jspecify.annotations.Nullable;

/**
 * One search for a working route, over as many handshakes as it takes. It tries each route, at ever
 * smaller MTUs where large packets vanish; then software devices on UDP port 4791; and then the
 * routes that did not answer once more. It keeps all that it finds, to explain the outcome.
 */
final class RouteSearch {
  private static final long MIN_PATIENCE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
  private static final int MAX_REPORTED = 4;

  private enum Round {
    FIRST,
    ROCE_PORT,
    PATIENT
  }

  private final LocalEndpoint endpoint;
  private final RouteHealth health;
  private final long limitNanos;
  private final boolean nicsOnly;
  private final long start = System.nanoTime();
  private final Map<Route, String> findings = new LinkedHashMap<>(2);
  private final Set<Route> spent = new HashSet<>(2);
  private final Set<Route> unanswered = new HashSet<>(2);
  private final Map<Route, Integer> loweredMtus = new HashMap<>(2);
  private Round round = Round.FIRST;
  private boolean sufficed;

  // What the last handshake has shown.
  private @Nullable LocalPorts here;
  private Frame.@Nullable Welcome there;
  private List<Route> routes = List.of();
  private boolean oneHost;

  RouteSearch(LocalEndpoint endpoint, Duration limit, boolean nicsOnly) {
    this.endpoint = endpoint;
    this.nicsOnly = nicsOnly;
    health = endpoint.services().routeHealth;
    limitNanos = limit.toNanos();
  }

  /** A domain keeps port 4791 from the host's other JVMs, so ask only where it might help. */
  boolean wantsRocePort() {
    return round != Round.FIRST
        && here != null
        && there != null
        && sendsRoceToOtherHosts(here.addresses())
        && sendsRoceToOtherHosts(there.ports());
  }

  /** Returns the next route to try, or null if this round has none left. */
  @Nullable Route next(ControlSocket socket, Frame.Welcome welcome) {
    here = new LocalPorts(endpoint, socket.local().getAddress());
    there = welcome;
    oneHost = socket.staysOnHost();
    routes = here.routesTo(welcome.ports(), oneHost);
    // NICs with many dead addresses must leave time for the way that is likeliest to work.
    boolean late = !findings.isEmpty() && System.nanoTime() - start > limitNanos / 3;
    return routes.stream()
        .filter(route -> !spent.contains(route) && !(nicsOnly && route.usesSoftware()))
        .min(
            Comparator.comparing(
                    (Route route) ->
                        !loweredMtus.containsKey(route) && health.failure(route) != null)
                .thenComparing(Route::isMixed)
                .thenComparing(
                    route -> late && !loweredMtus.containsKey(route) && !route.usesSoftware()))
        .orElse(null);
  }

  /** Starts the next round, and returns false if there is none. */
  boolean widen() {
    if (nicsOnly || sufficed || round == Round.PATIENT) {
      return false;
    } else if (round == Round.FIRST && !oneHost) {
      round = Round.ROCE_PORT;
      return true;
    }
    round = Round.PATIENT;
    return spent.removeAll(unanswered);
  }

  /**
   * Makes every route worth another try, as a channel that resumes keeps trying to its deadline.
   */
  void startOver() {
    spent.clear();
    unanswered.clear();
  }

  LinkSpec specFor(Route route) {
    return LinkSpec.of(route.here(), endpoint.fabric(), maxMtu(route));
  }

  /** Returns how long a link may show no progress, or 0 if only its device may give up on it. */
  long patienceWith(Route route) {
    return route.isLoopback() || round == Round.PATIENT
        ? 0
        : Math.max(MIN_PATIENCE_NANOS, limitNanos / 8);
  }

  void worked(Route route) {
    health.worked(route, maxMtu(route));
  }

  /** Leaves out a route that needs no further try. */
  void passOver(Route route) {
    findings.remove(route);
    loweredMtus.remove(route);
    spent.add(route);
    sufficed = true;
  }

  /** Returns what is known against each route that has not worked. */
  Map<Route, String> findings() {
    return findings;
  }

  /** Notes that a link opened and was lost before it had been of use. */
  void disappointed(Route route, String why) {
    findings.put(route, route + ": " + why);
    spent.add(route);
  }

  /** Notes that no link could be set up. */
  void failed(Route route, String why) {
    giveUp(route, route + ": " + why);
  }

  void failed(Attempt attempt, String loss) {
    Route route = attempt.route;
    PathProbe.Verdict verdict = attempt.verdict();
    if (verdict == PathProbe.Verdict.ONLY_SMALL_PACKETS && attempt.mtu() > LinkSpec.MIN_MTU) {
      findings.put(route, attempt.diagnose(loss));
      loweredMtus.put(route, attempt.mtu() / 2);
      return;
    }
    if (!route.isLoopback() && attempt.wentUnanswered(loss)) {
      unanswered.add(route);
    }
    giveUp(route, attempt.diagnose(loss));
  }

  /** Returns why this end has no NIC under a route, or null if none could be expected. */
  @Nullable String fallbackCause(Route chosen) {
    return chosen.here().isSoftware() && Objects.requireNonNull(here).hasNicAbove(chosen.here())
        ? whyNoNic()
        : null;
  }

  /** Returns what the listener should know if the route leaves a NIC of its own unused. */
  String remarkOn(Route chosen) {
    return chosen.there().isSoftware() ? String.join("; ", nicFindings()) : "";
  }

  /** Says what was tried, ending with what is being tried, and why there was no more to try. */
  String report(@Nullable String underWay) {
    List<String> parts = new ArrayList<>(findings.values());
    if (parts.size() > MAX_REPORTED) {
      // Software comes last, and says most about the network.
      int more = parts.size() - MAX_REPORTED;
      parts.subList(MAX_REPORTED / 2, MAX_REPORTED / 2 + more).clear();
      parts.add(MAX_REPORTED / 2, more + " more routes failed");
    }
    dropRepeatedAdvice(parts);
    if (underWay != null) {
      parts.add(underWay);
    }
    if (here != null && there != null) {
      if (routes.isEmpty()) {
        List<String> named = endpoint.options().devices();
        parts.add(
            "no active device here "
                + here.addresses()
                + " can reach one there "
                + there.ports()
                + (named.isEmpty() ? "" : ", and only " + named + " may be used here")
                + (!oneHost && isOnlyLoopback(here.addresses())
                    ? "; a device on loopback reaches no other host"
                    : ""));
      }
      here.obstacles().forEach(obstacle -> parts.add("here, " + obstacle));
      if (!there.remark().isEmpty()) {
        parts.add("there, " + there.remark());
      }
    }
    return String.join(" | ", parts);
  }

  /** A finding may end with "; " and advice, which only the last one that has it keeps. */
  private static void dropRepeatedAdvice(List<String> findings) {
    Set<String> given = new HashSet<>();
    for (int i = findings.size() - 1; i >= 0; i--) {
      String finding = findings.get(i);
      int advice = finding.lastIndexOf("; ");
      if (advice >= 0 && !given.add(finding.substring(advice))) {
        findings.set(i, finding.substring(0, advice));
      }
    }
  }

  private static boolean isOnlyLoopback(List<PortAddress> ports) {
    return !ports.isEmpty() && ports.stream().allMatch(port -> port.address().isLoopbackAddress());
  }

  private String whyNoNic() {
    List<String> causes = nicFindings();
    Frame.Welcome peer = Objects.requireNonNull(there);
    if (causes.isEmpty()) {
      causes.add(
          peer.ports().stream().allMatch(port -> port.isSoftware())
              ? "the peer offers no NIC"
              : "no NIC here shares a fabric and an address family with one of the peer's");
    }
    if (!peer.remark().isEmpty()) {
      causes.add("the peer says: " + peer.remark());
    }
    return String.join("; ", causes);
  }

  private List<String> nicFindings() {
    List<String> causes = new ArrayList<>(Objects.requireNonNull(here).nicObstacles());
    routes.stream()
        .filter(route -> !route.usesSoftware())
        .map(route -> findings.getOrDefault(route, health.failure(route)))
        .filter(Objects::nonNull)
        .limit(2)
        .forEach(causes::add);
    return causes;
  }

  private static boolean sendsRoceToOtherHosts(List<PortAddress> ports) {
    return ports.stream()
        .anyMatch(port -> port.speaksRoce() && !port.address().isLoopbackAddress());
  }

  private int maxMtu(Route route) {
    return Math.min(loweredMtus.getOrDefault(route, LinkSpec.MAX_MTU), health.maxMtu(route));
  }

  private void giveUp(Route route, String finding) {
    findings.put(route, finding);
    spent.add(route);
    loweredMtus.remove(route);
    health.failed(route, finding, endpoint.fabric().returnDelay());
  }
}
