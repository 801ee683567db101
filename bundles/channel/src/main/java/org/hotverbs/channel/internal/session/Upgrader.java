package org.hotverbs.channel.internal.session;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.internal.link.LinkSpec;
import org.hotverbs.channel.internal.link.QueuePairLink;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.upgrade.LocalPorts;
import org.hotverbs.channel.internal.upgrade.Route;
import org.hotverbs.channel.internal.upgrade.RouteHealth;
import org.hotverbs.channel.internal.upgrade.RouteSearch;
import org.hotverbs.channel.internal.upgrade.Upgrade;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Introduction;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.channel.internal.wire.QueueEnd;
import org.hotverbs.channel.internal.wire.Reason;
import org.jspecify.annotations.Nullable;

/**
 * Runs a session's {@link Upgrade} on the domain's devices and clock. The client searches for
 * routes, and the listener says what ports it has. Used under the domain's lock.
 */
final class Upgrader implements Upgrade.Host<Candidate> {
  /** The session, or a check of the way. */
  interface LinkUser {
    /** Returns whether a link that has passed its probes is to be used. */
    default boolean wants(Candidate link) {
      return true;
    }

    void use(QueuePairLink link);

    /** Returns whether the peer seems to be paused, which is no route's fault. */
    default boolean isPeerSilent() {
      return false;
    }

    default void useTcp(String reason) {}

    /** Takes the packet that has brought a queue pair into use. */
    default void packetArrived(ByteBuffer packet, int at, int length) {}

    default void attemptFailed(Candidate link, String finding) {}

    /**
     * Nothing better can be had for now. The search goes on if the cause is {@link
     * TcpCause#MOVING}.
     */
    default void settled(Reason reason, boolean passesNicOver) {}

    /** Hears where else the listener takes TCP. */
    default void learned(List<InetAddress> listenerAddresses) {}
  }

  private static final Reason QUIET =
      new Reason(TcpCause.QUIET, "it has not been busy enough to gain from a move");
  private static final Reason MOVING =
      new Reason(TcpCause.MOVING, "a better link is being looked for");
  private static final long MIN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /** A client gives a queue pair up only after its time for connecting, so more are a flood. */
  private static final int MAX_CREATING = 4;

  final LocalEndpoint endpoint;
  final Upgrade<Candidate> upgrade;
  private final DomainServices services;
  private final Terms terms;
  private final LinkUser owner;
  private final Task step;
  private final Task retry;
  private final LinkedQueue.Node<Upgrader> inWatchers = new LinkedQueue.Node<>(this);
  private final Turns<Long>.Turn turn;

  /** At the client, once it wants to move. */
  private @Nullable RouteSearch search;

  /** The listener's, as last told. */
  private Frame.@Nullable Ports ports;

  private @Nullable Route inUse;
  private @Nullable Reason verdict;
  private Reason reason;
  private boolean hasUsedNic;
  private long pause;
  private int creating;

  Upgrader(LocalEndpoint endpoint, Terms terms, LinkUser owner) {
    this.endpoint = endpoint;
    this.terms = terms;
    this.owner = owner;
    services = endpoint.services();
    upgrade = new Upgrade<>(this, terms.isClient());
    step = new Task(services.loop, terms.isClient() ? this::search : this::announcePorts);
    retry = new Task(services.loop, step::schedule);
    turn = services.upgrades.new Turn(terms.peer().process(), step);
    reason = Objects.requireNonNullElse(terms.barrier(), QUIET);
  }

  /** Returns why the session is on TCP, or what it lacks for a better link. */
  Reason reason() {
    return reason;
  }

  /** At the client: starts to look for a better link, unless it has before. */
  void start() {
    if (search != null) {
      return;
    }
    // A check tries every route, whatever other channels have found.
    search =
        new RouteSearch(
            terms.purpose() == Frame.Purpose.CHECK ? new RouteHealth() : services.routeHealth,
            terms.peer().process(),
            terms.socket().staysOnHost(),
            endpoint.fabric().returnDelay());
    Reason barrier = barrier();
    if (barrier != null) {
      settle(barrier);
    } else {
      watchDevices();
      tell(new Frame.Inquiry());
    }
  }

  /** At the client: lets the first messages go on TCP, while the search goes on. */
  void stopWaiting() {
    tell(new Frame.Verdict(MOVING));
    owner.settled(MOVING, false);
  }

  void devicesChanged() {
    step.schedule();
  }

  /**
   * Takes a frame of the peer's.
   *
   * @throws Violation if the peer may not send it
   */
  void received(Frame frame) {
    if (frame instanceof Frame.Inquiry && !terms.isClient() && !inWatchers.isQueued()) {
      watchDevices();
      step.schedule();
    } else if (frame instanceof Frame.Ports told && inWatchers.isQueued() && terms.isClient()) {
      ports = told;
      owner.learned(
          told.ports().stream()
              .filter(port -> told.everywhere() && terms.direct() && port.speaksRoce())
              .map(PortAddress::address)
              .filter(host -> !host.isLoopbackAddress() && !host.isLinkLocalAddress())
              .toList());
      step.schedule();
    } else if (frame instanceof Frame.Verdict told && !terms.isClient()) {
      heard(told.reason());
    } else {
      upgrade.received(frame);
    }
  }

  void close() {
    upgrade.close();
    step.cancel();
    retry.cancel();
    inWatchers.remove();
    turn.release();
  }

  boolean isEncrypted() {
    return terms.socket().isEncrypted();
  }

  boolean isPeerSilent() {
    return owner.isPeerSilent();
  }

  void probed(Candidate link) {
    if (owner.wants(link)) {
      upgrade.passed(link);
    } else {
      upgrade.failed(link, "it was only checked");
    }
  }

  void firstPacket(Candidate link, ByteBuffer packet, int at, int length) {
    upgrade.passed(link);
    owner.packetArrived(packet, at, length);
  }

  @Override
  public void tell(Frame frame) {
    terms.socket().send(frame);
  }

  @Override
  public Candidate prepare(Route route, @Nullable QueueEnd client) {
    Candidate link = new Candidate(this, route, terms.isClient());
    String refusal = terms.isClient() ? null : refusalOf(route);
    if (refusal != null) {
      link.fail(refusal);
    }
    creating++;
    link.create(
        LinkSpec.of(
            route.here(),
            endpoint.fabric(),
            terms.peer().process(),
            !terms.demandsRdma(),
            isEncrypted()),
        client,
        () -> creating--);
    return link;
  }

  @Override
  public void use(Candidate link) {
    inUse = link.route;
    hasUsedNic |= !link.route.here().isSoftware();
    pause = 0;
    if (search != null) {
      search.uses(link.route);
    }
    moved();
    owner.use(link.take());
  }

  @Override
  public void useTcp(String why) {
    inUse = null;
    reason = new Reason(TcpCause.FAULT, why);
    if (search != null) {
      search.lost(owner.isPeerSilent() ? null : why, System.nanoTime());
    }
    owner.useTcp(why); // First, so that its packets need not wait for the search.
    moved();
  }

  @Override
  public void declined(Candidate link, String why) {
    String finding = link.diagnose(why);
    if (search != null) {
      search.failed(link.route, finding, System.nanoTime());
      turn.release();
      step.schedule();
    }
    owner.attemptFailed(link, finding);
  }

  private void moved() {
    verdict = null;
    if (search != null) {
      if (!upgrade.hasCandidate()) {
        turn.release();
      }
      step.schedule();
    }
  }

  private void watchDevices() {
    reason = MOVING;
    services.deviceWatchers.add(inWatchers);
  }

  private void search() {
    RouteSearch routes = search;
    Frame.Ports there = ports;
    if (routes == null
        || there == null
        || upgrade.hasCandidate()
        || (inUse != null && !inUse.usesSoftware())) {
      return;
    }
    long now = System.nanoTime();
    LocalPorts here = localPorts();
    routes.update(here, there.ports(), now);
    boolean needed = terms.demandsRdma() && inUse == null;
    Route next = routes.next(needed, now);
    if (next != null) {
      if (turn.take()) {
        upgrade.offer(next);
      }
      return;
    }
    turn.release();
    pause = Math.max(MIN_PAUSE_NANOS, Math.min(MAX_PAUSE_NANOS, 2 * pause));
    routes
        .startOver(now)
        .ifPresent(time -> retry.scheduleAt(needed || time - now < pause ? now + pause : time));
    settle(
        there.tunnelled()
            ? new Reason(TcpCause.PROXY, "at the listener, " + there.remark())
            : new Reason(
                routes.hasFindings() ? TcpCause.FAULT : TcpCause.NO_ROUTE,
                routes.report(here, there, now)));
  }

  private void settle(Reason why) {
    if (!why.equals(verdict)) {
      verdict = why;
      reason = why;
      tell(new Frame.Verdict(why));
      owner.settled(why, passesNicOver());
    }
  }

  private void heard(Reason told) {
    reason =
        Objects.requireNonNullElse(
            terms.barrier(), new Reason(told.cause(), "the client says: " + told.text()));
    owner.settled(reason, told.cause() != TcpCause.MOVING && passesNicOver());
  }

  private boolean passesNicOver() {
    if (terms.wish() == Introduction.Wish.NEVER) {
      return false;
    }
    // A NIC that was removed is in no list.
    if (inUse == null) {
      return hasUsedNic || localPorts().hasNic();
    }
    return inUse.here().isSoftware() && (hasUsedNic || localPorts().hasNicAbove(inUse.here()));
  }

  private void announcePorts() {
    Reason barrier = barrier();
    LocalPorts here = localPorts();
    Frame.Ports now =
        barrier != null
            ? new Frame.Ports(false, true, List.of(), barrier.text())
            : new Frame.Ports(
                terms.everywhere(), false, here.addresses(), String.join("; ", here.obstacles()));
    if (!now.equals(ports)) {
      ports = now;
      tell(now);
    }
  }

  private @Nullable String refusalOf(Route route) {
    Reason barrier = barrier();
    if (barrier != null) {
      return barrier.text();
    } else if (creating >= MAX_CREATING) {
      return "its device has yet to finish earlier queue pairs";
    }
    return localPorts().addresses().contains(route.here())
            && route.isPossible(terms.socket().staysOnHost())
        ? null
        : "it does not offer " + route.here() + " for this";
  }

  private @Nullable Reason barrier() {
    Reason barrier = terms.barrier();
    if (barrier != null || terms.mayBypass() || terms.socket().staysOnHost()) {
      return barrier;
    }
    return services
        .tunnels
        .at(terms.socket().local().getAddress())
        .map(name -> Terms.bypassing("the connection runs through the tunnel " + name))
        .orElse(null);
  }

  private LocalPorts localPorts() {
    return new LocalPorts(
        services.rdma,
        endpoint.options().devices(),
        endpoint.fabric(),
        terms.socket().local().getAddress(),
        isEncrypted());
  }
}
