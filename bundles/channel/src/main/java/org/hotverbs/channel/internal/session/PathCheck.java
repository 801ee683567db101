package org.hotverbs.channel.internal.session;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.PathStep;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.link.PathProbe;
import org.hotverbs.channel.internal.link.QueuePairLink;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Reason;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * Tries the way to one address of a listener, and notes each step. It probes every route, and uses
 * none.
 */
public final class PathCheck
    implements ClientHandshake.Outcome, FrameSocket.Reader, Upgrader.LinkUser {
  private static final long POLL_MILLIS = 100;

  private final LocalEndpoint endpoint;
  private final String host;
  private final InetSocketAddress address;
  private final Task expiry;
  private final CountDownLatch ended = new CountDownLatch(1);
  private final List<PathStep> steps = new ArrayList<>();
  private PathStep.Kind current = PathStep.Kind.TCP;
  private @Nullable ClientHandshake handshake;
  private @Nullable Terms terms;
  private @Nullable Upgrader upgrader;
  private @Nullable Candidate lastPassed;
  private @Nullable String best;

  private PathCheck(LocalEndpoint endpoint, String host, InetSocketAddress address) {
    this.host = host;
    this.endpoint = endpoint;
    this.address = address;
    expiry =
        new Task(
            endpoint.services().loop,
            () ->
                fail("no answer within " + endpoint.options().connectTimeout().toMillis() + " ms"));
  }

  /** Tries the host's addresses in turn, as a channel does, until one takes TCP. Takes the lock. */
  public static List<PathStep> run(LocalEndpoint endpoint, InetSocketAddress peer)
      throws InterruptedException {
    List<InetSocketAddress> addresses;
    try {
      addresses = peer.isUnresolved() ? Dialer.lookUp(peer) : List.of(peer);
    } catch (RdmaException e) {
      return List.of(
          new PathStep(
              PathStep.Kind.NAME,
              false,
              peer.getHostString() + " is unknown; check the name, and DNS"));
    }
    PathStep name =
        new PathStep(
            PathStep.Kind.NAME,
            true,
            String.join(
                ", ", addresses.stream().map(it -> it.getAddress().getHostAddress()).toList()));
    List<PathStep> steps = new ArrayList<>(List.of(name));
    for (InetSocketAddress address : addresses) {
      List<PathStep> more = new PathCheck(endpoint, peer.getHostString(), address).await();
      if (more.get(0).passed()) {
        // Loopback has two addresses, and a listener only one of them.
        steps.removeIf(step -> !step.passed() && address.getAddress().isLoopbackAddress());
        steps.addAll(more);
        break;
      }
      steps.addAll(more);
    }
    return steps;
  }

  @Override
  public void connected() {
    pass(ChannelEvents.text(address) + " takes connections", PathStep.Kind.LISTENER);
  }

  @Override
  public boolean greeted() {
    pass("it answers as a channel's listener", PathStep.Kind.SECRET);
    return true;
  }

  @Override
  public void agreed(Terms agreed) {
    handshake = null;
    terms = agreed;
    pass(
        (endpoint.options().secret().isPresent() ? "both ends know it" : "neither end has one")
            + (agreed.socket().isEncrypted() ? ", and the session is encrypted" : ""),
        PathStep.Kind.ROUTE);
    agreed.socket().passTo(this);
    upgrader = new Upgrader(endpoint, agreed, this);
    upgrader.start();
  }

  @Override
  public void refused(String why) {
    if (why.endsWith(Frames.SOCKET_SERVER)) {
      steps.add(
          new PathStep(
              current,
              true,
              "a socket server that runs Hotverbs, such as Netty's; 'hotverbs attach --pid PID channels' there says where each connection runs"));
      end();
      return;
    }
    fail(
        why
            + (current == PathStep.Kind.SECRET && why.contains("secret") && !why.contains("; ")
                ? "; give both ends the same secret"
                : ""));
  }

  @Override
  public void unreachable(InetSocketAddress tried, IOException cause) {
    fail(
        ChannelEvents.text(tried)
            + ": "
            + cause.getMessage()
            + (cause instanceof ConnectException
                ? "; start the listener, or check its port and the address that it is bound to"
                : "; check the route and the firewalls"));
  }

  @Override
  public void received(Frame frame) {
    Objects.requireNonNull(upgrader).received(frame);
  }

  @Override
  public void broke(IOException cause) {
    fail(String.valueOf(cause.getMessage()));
  }

  @Override
  public void violated(Violation cause) {
    fail(cause.getMessage());
  }

  @Override
  public boolean wants(Candidate link) {
    lastPassed = link;
    steps.add(new PathStep(PathStep.Kind.SMALL_PACKETS, true, link.route.toString()));
    steps.add(new PathStep(PathStep.Kind.FULL_PACKETS, true, link.toString()));
    if (best == null) {
      best =
          link.route
              + (link.route.usesSoftware() && !link.route.allowsUdp()
                  ? ", through shared memory"
                  : "");
    }
    return false;
  }

  @Override
  public void use(QueuePairLink link) {
    throw new IllegalStateException("a check wants no link");
  }

  /** To share no memory, as with another user, is no fault. */
  @Override
  public void attemptFailed(Candidate link, String finding) {
    expiry.scheduleAfter(2 * endpoint.options().connectTimeout().toNanos());
    if (link == lastPassed || link.lacksRing()) {
      return;
    }
    PathProbe.Verdict verdict = link.verdict();
    if (verdict == PathProbe.Verdict.ONLY_SMALL_PACKETS) {
      steps.add(new PathStep(PathStep.Kind.SMALL_PACKETS, true, link.route.toString()));
      steps.add(new PathStep(PathStep.Kind.FULL_PACKETS, false, finding));
    } else {
      steps.add(
          new PathStep(
              verdict == null ? PathStep.Kind.ROUTE : PathStep.Kind.SMALL_PACKETS, false, finding));
    }
  }

  @Override
  public void settled(Reason reason, boolean passesNicOver) {
    if (best != null) {
      steps.add(new PathStep(current, true, "a busy channel moves from TCP to " + best));
    } else if (Objects.requireNonNull(terms).demandsRdma()) {
      steps.add(new PathStep(current, false, "RDMA is demanded, and " + reason.text()));
    } else {
      steps.add(new PathStep(current, true, "a channel stays on TCP: " + reason.text()));
    }
    end();
  }

  private List<PathStep> await() throws InterruptedException {
    DomainLoop loop = endpoint.services().loop;
    loop.run(this::dial);
    try {
      while (!ended.await(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        if (!endpoint.takesChannels()) {
          throw new RdmaException(RdmaException.Kind.CLOSED, "the endpoint was closed");
        }
      }
    } finally {
      loop.run(this::end);
    }
    return steps;
  }

  private void dial() {
    try {
      handshake =
          new ClientHandshake(
              this, endpoint, UUID.randomUUID(), Frame.Purpose.CHECK, host, address, null);
      expiry.scheduleAfter(endpoint.options().connectTimeout().toNanos());
    } catch (IOException e) {
      unreachable(address, e);
    }
  }

  private void pass(String detail, PathStep.Kind next) {
    steps.add(new PathStep(current, true, detail));
    current = next;
    // Longer than a route gets, so that one which fails is named.
    expiry.scheduleAfter(
        (next == PathStep.Kind.ROUTE ? 2 : 1) * endpoint.options().connectTimeout().toNanos());
  }

  private void fail(String detail) {
    steps.add(
        new PathStep(
            current,
            false,
            detail
                + (detail.contains("; ")
                    ? ""
                    : current == PathStep.Kind.TCP
                        ? "; check the route and the firewalls"
                        : current == PathStep.Kind.LISTENER ? "; check the port" : "")));
    end();
  }

  private void end() {
    expiry.cancel();
    if (handshake != null) {
      handshake.abandon();
    }
    if (upgrader != null && terms != null) {
      upgrader.close();
      terms.socket().close();
    }
    ended.countDown();
  }
}
