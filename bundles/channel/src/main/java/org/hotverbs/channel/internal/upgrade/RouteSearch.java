package org.hotverbs.channel.internal.upgrade;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.jspecify.annotations.Nullable;

/**
 * Which route a client tries next, and when. It tries each once in a round, best first. One that
 * has failed is held back for the return delay, which starts anew when its device comes back. It
 * keeps what it finds, to explain the outcome. Time is passed in.
 */
public final class RouteSearch {
  /** A software device fails with its peer's pauses, and has no cable that could be loose. */
  private static final long SOFTWARE_HOLD_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final int MAX_REPORTED = 4;

  private final RouteHealth health;
  private final long peerProcess;
  private final boolean oneHost;
  private final long returnNanos;
  private final Map<Route, String> findings = new LinkedHashMap<>(2);
  private final Set<Route> tried = new HashSet<>(2);

  /** NICs that have failed this channel, and have since been missing. */
  private final Set<Route> gone = new HashSet<>(2);

  private List<Route> routes = List.of();
  private @Nullable Route inUse;
  private long softwareHold = SOFTWARE_HOLD_NANOS;

  public RouteSearch(RouteHealth health, long peerProcess, boolean oneHost, Duration returnDelay) {
    this.health = health;
    this.peerProcess = peerProcess;
    this.oneHost = oneHost;
    returnNanos = returnDelay.toNanos();
  }

  /** Takes note of the ports that both ends have now. */
  public void update(LocalPorts here, List<PortAddress> there, long now) {
    routes = here.routesTo(there, oneHost);
    for (Route route : List.copyOf(findings.keySet())) {
      if (!routes.contains(route) && route.usesSoftware()) {
        findings.remove(route);
        health.forget(route, peerProcess);
      } else if (!routes.contains(route)) {
        gone.add(route);
      } else if (gone.remove(route)) {
        hold(
            route,
            route
                + " is back, and must stay well for "
                + TimeUnit.NANOSECONDS.toMillis(returnNanos)
                + " ms",
            now + returnNanos);
      }
    }
  }

  /**
   * Returns the next route, or null if the round is over. With {@code needed}, the channel stands
   * still, so routes that are held back only come last.
   */
  public @Nullable Route next(boolean needed, long now) {
    List<Route> left = better().stream().filter(route -> !tried.contains(route)).toList();
    return left.stream()
        .filter(route -> health.find(route, peerProcess, now) == null)
        .findFirst()
        .orElse(needed && !left.isEmpty() ? left.get(0) : null);
  }

  /** Starts a round, and returns the time at which it has something to try, if it ever has. */
  public OptionalLong startOver(long now) {
    tried.clear();
    return better().stream()
        .map(route -> health.find(route, peerProcess, now))
        .mapToLong(hold -> hold == null ? 0 : hold.until() - now)
        .min()
        .stream()
        .map(wait -> now + wait)
        .findAny();
  }

  public void failed(Route route, String finding, long now) {
    tried.add(route);
    hold(route, finding, now + holdFor(route));
    softwareHold = Math.min(returnNanos, route.usesSoftware() ? 2 * softwareHold : softwareHold);
  }

  public void uses(Route route) {
    inUse = route;
    softwareHold = SOFTWARE_HOLD_NANOS;
    findings.remove(route);
    tried.clear();
  }

  /**
   * Notes that the channel has left its queue pair; with no reason, not through the route's fault.
   */
  public void lost(@Nullable String reason, long now) {
    Route route = inUse;
    inUse = null;
    if (route != null && reason != null) {
      hold(route, route + ": " + reason, now + holdFor(route));
    }
  }

  /** Returns whether a route that would be better exists, or did. */
  public boolean hasFindings() {
    return !findings.isEmpty() || !better().isEmpty();
  }

  /** Says what stands against each route that would be better, and why there are no more. */
  public String report(LocalPorts here, Frame.Ports there, long now) {
    Map<Route, String> known = new LinkedHashMap<>(findings);
    for (Route route : better()) {
      RouteHealth.Hold hold = health.find(route, peerProcess, now);
      if (hold != null) {
        known.put(route, hold.reason());
      }
    }
    List<String> parts = new ArrayList<>(known.values());
    if (parts.size() > MAX_REPORTED) {
      int more = parts.size() - MAX_REPORTED;
      parts.subList(MAX_REPORTED, parts.size()).clear();
      parts.add(more + " more routes failed");
    }
    dropRepeatedAdvice(parts);
    if (better().isEmpty()) {
      parts.add(whyNoRoute(here, there));
    }
    here.obstacles().forEach(obstacle -> parts.add("here, " + obstacle));
    if (!there.remark().isEmpty()) {
      parts.add("there, " + there.remark());
    }
    return String.join(" | ", parts);
  }

  /** A channel leaves a link that works only for a NIC, and only from a software device. */
  private List<Route> better() {
    Route current = inUse;
    if (current == null) {
      return routes;
    }
    return current.usesSoftware()
        ? routes.stream()
            .takeWhile(route -> !route.equals(current))
            .filter(route -> !route.usesSoftware())
            .toList()
        : List.of();
  }

  private long holdFor(Route route) {
    return route.usesSoftware() ? Math.min(softwareHold, returnNanos) : returnNanos;
  }

  private void hold(Route route, String finding, long until) {
    findings.put(route, finding);
    health.hold(route, peerProcess, new RouteHealth.Hold(finding, until));
  }

  private String whyNoRoute(LocalPorts here, Frame.Ports there) {
    List<PortAddress> own = here.addresses();
    if (!here.areNamed() && there.ports().stream().noneMatch(PortAddress::named)) {
      boolean ownNic = own.stream().anyMatch(port -> !port.isSoftware());
      boolean peerNic = there.ports().stream().anyMatch(port -> !port.isSoftware());
      if (!ownNic || !peerNic) {
        return (ownNic
                ? "the listener has no"
                : peerNic ? "the client has no" : "neither end has an")
            + " active RDMA NIC";
      }
    }
    return "no active device of the client's "
        + own
        + " can reach one of the listener's "
        + there.ports()
        + (!oneHost
                && !own.isEmpty()
                && own.stream().allMatch(port -> port.address().isLoopbackAddress())
            ? "; a device on loopback reaches no other host"
            : "");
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
}
