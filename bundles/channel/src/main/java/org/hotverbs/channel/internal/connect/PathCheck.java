package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.hotverbs.channel.PathStep;
import org.hotverbs.channel.PathStep.Kind;
import org.hotverbs.channel.internal.device.PathProbe;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** Tries the way to one address of a listener, and notes each step. */
public final class PathCheck implements Trial.Owner {
  private static final long POLL_MILLIS = 100;

  private final LocalEndpoint endpoint;
  private final InetSocketAddress address;
  private final RouteSearch search;
  private final CountDownLatch ended = new CountDownLatch(1);
  private final Map<Kind, PathStep> handshake = new LinkedHashMap<>();
  private final Map<Route, List<PathStep>> routes = new LinkedHashMap<>();

  private PathCheck(LocalEndpoint endpoint, InetSocketAddress address) {
    this.endpoint = endpoint;
    this.address = address;
    search = new RouteSearch(endpoint, endpoint.options().connectTimeout(), false);
  }

  /** Tries the host's addresses in turn, as a channel does, until one takes TCP. Takes the lock. */
  public static List<PathStep> run(LocalEndpoint endpoint, InetSocketAddress peer)
      throws InterruptedException {
    List<InetAddress> hosts;
    try {
      hosts =
          peer.isUnresolved()
              ? List.of(InetAddress.getAllByName(peer.getHostString()))
              : List.of(peer.getAddress());
    } catch (UnknownHostException e) {
      return List.of(
          new PathStep(
              Kind.NAME, false, peer.getHostString() + " is unknown; check the name, and DNS"));
    }
    List<PathStep> steps = new ArrayList<>();
    steps.add(
        new PathStep(
            Kind.NAME,
            true,
            String.join(", ", hosts.stream().map(InetAddress::getHostAddress).toList())));
    for (InetAddress host : hosts) {
      List<PathStep> more =
          new PathCheck(endpoint, new InetSocketAddress(host, peer.getPort())).await();
      steps.addAll(more);
      if (more.get(0).passed()) {
        break;
      }
    }
    return steps;
  }

  @Override
  public ClientHandshake shakeHands(ClientHandshake.Owner trial, RouteSearch routeSearch)
      throws IOException {
    return new ClientHandshake(
        trial, endpoint, UUID.randomUUID(), ClientHandshake.Purpose.CHECK, search, address, null);
  }

  @Override
  public void passed(Kind step) {
    String detail =
        switch (step) {
          case TCP -> ChannelEvents.text(address) + " takes connections";
          case LISTENER -> "it answers as a channel's listener";
          default ->
              endpoint.options().secret().isPresent() ? "both ends know it" : "neither end has one";
        };
    handshake.put(step, new PathStep(step, true, detail));
  }

  @Override
  public boolean routeWorked(Attempt attempt) {
    List<PathStep> steps = new ArrayList<>(stepsAtLargerMtus(attempt));
    steps.add(new PathStep(Kind.FULL_PACKETS, true, attempt.toString()));
    routes.put(attempt.route, steps);
    return true;
  }

  @Override
  public void routeFailed(Attempt attempt, String loss) {
    List<PathStep> steps = new ArrayList<>();
    if (attempt.verdict() == PathProbe.Verdict.ONLY_SMALL_PACKETS) {
      steps.addAll(stepsAtLargerMtus(attempt));
      steps.add(
          new PathStep(
              Kind.FULL_PACKETS,
              false,
              attempt.diagnose(loss)
                  + "; give every hop the same MTU, or set hotverbs.fabric.mtu"));
    } else {
      steps.add(new PathStep(Kind.SMALL_PACKETS, false, attempt.diagnose(loss)));
    }
    routes.put(attempt.route, steps);
  }

  @Override
  public void ended(@Nullable String obstacle) {
    search
        .findings()
        .forEach(
            (route, finding) ->
                routes.putIfAbsent(route, List.of(new PathStep(Kind.ROUTE, false, finding))));
    if (routes.isEmpty()) {
      Kind failed =
          Stream.of(Kind.TCP, Kind.LISTENER, Kind.SECRET)
              .filter(step -> !handshake.containsKey(step))
              .findFirst()
              .orElse(Kind.ROUTE);
      explain(failed, String.valueOf(obstacle));
    }
    ended.countDown();
  }

  private List<PathStep> await() throws InterruptedException {
    DomainLoop loop = endpoint.services().loop;
    Trial trial = loop.call(() -> new Trial(endpoint, search, this));
    try {
      while (!ended.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        if (!endpoint.takesChannels()) {
          throw new RdmaException(RdmaException.Kind.CLOSED, "the endpoint was closed");
        }
      }
    } finally {
      loop.run(trial::abandon);
    }
    return Stream.concat(
            handshake.values().stream(), routes.values().stream().flatMap(List::stream))
        .toList();
  }

  /** Returns what the route has shown so far, given that a small packet has just crossed. */
  private List<PathStep> stepsAtLargerMtus(Attempt attempt) {
    List<PathStep> earlier = routes.get(attempt.route);
    return earlier != null && earlier.get(0).passed()
        ? earlier
        : List.of(new PathStep(Kind.SMALL_PACKETS, true, attempt.route.toString()));
  }

  private void explain(Kind failed, String obstacle) {
    if (obstacle.endsWith(Acceptor.UNKNOWN_CHANNEL)) {
      passed(Kind.SECRET);
      fail(Kind.ROUTE, "the peer's release answers no probes; upgrade it to have them tried");
      return;
    }
    switch (failed) {
      case TCP ->
          fail(
              failed,
              ChannelEvents.text(address)
                  + ": "
                  + obstacle
                  + (obstacle.contains("refused")
                      ? "; start the listener, or check its port and the address that it is bound to"
                      : "; check the route and the firewalls"));
      case LISTENER -> fail(failed, obstacle + (obstacle.contains("; ") ? "" : "; check the port"));
      case SECRET -> fail(failed, obstacle + "; give both ends the same secret");
      default -> fail(failed, obstacle);
    }
  }

  private void fail(Kind step, String detail) {
    handshake.put(step, new PathStep(step, false, detail));
  }
}
