package org.hotverbs.channel.internal;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Outlet;
import org.hotverbs.channel.internal.wire.Proofs;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** The connecting side of a channel. It gets the first link and every later one in the same way. */
final class Dialer implements Connection.Keeper {
  private static final Duration REDIAL_TIMEOUT = Duration.ofSeconds(1);
  private static final long MIN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  final Connection connection;
  final Promise<Channel> result;

  private final Hub hub;
  private final ChannelOptions options;
  private final UUID id = UUID.randomUUID();
  private final InetSocketAddress named;
  private final Set<Route> tried = ConcurrentHashMap.newKeySet();
  private boolean dialing;
  private volatile boolean resumes;

  // Used by the one thread that dials.
  private List<InetSocketAddress> addresses = List.of();
  private int turn;

  Dialer(EndpointHandle endpoint, InetSocketAddress named) {
    this.hub = endpoint.hub;
    this.options = endpoint.options;
    this.named = named;
    result = new Promise<>(hub.workers);
    connection = new Connection(endpoint, this, named);
  }

  @Override
  public void opened(Connection opened) {
    resumes = true;
    if (result.claim()) {
      result.succeed(opened.handle);
    } else {
      opened.handle.abort("the caller no longer wants the channel");
    }
  }

  @Override
  public void needsLink(boolean fresh) {
    if (fresh) {
      tried.clear();
    }
    if (!dialing) {
      dialing = true;
      hub.workers.execute(this::dial);
    }
  }

  @Override
  public void ended(Connection ended) {
    if (result.claim()) {
      result.fail(ended.refusal());
    }
  }

  private void dial() {
    long pause = 0;
    try {
      while (awaitTurn(pause)) {
        pause = attempt() ? 0 : Math.max(MIN_PAUSE_NANOS, Math.min(MAX_PAUSE_NANOS, 2 * pause));
      }
    } catch (InterruptedException | RuntimeException e) {
      hub.locked(
          () ->
              connection.fail(
                  e instanceof Violation ? String.valueOf(e.getMessage()) : e.toString()));
    }
  }

  /** Waits while a link is on trial, and returns whether another is needed. */
  private boolean awaitTurn(long pause) throws InterruptedException {
    hub.lock();
    try {
      long end = System.nanoTime() + pause;
      while (connection.state == Channel.State.RESUMING
          && (connection.hasLink() || Nanos.until(end) > 0)) {
        hub.sleep(connection.changes, connection.hasLink() ? MAX_PAUSE_NANOS : Nanos.until(end));
      }
      dialing = connection.state == Channel.State.RESUMING;
      return dialing;
    } finally {
      hub.unlock();
    }
  }

  /** Returns false if it is no use trying again at once. */
  private boolean attempt() {
    ControlSocket socket = null;
    InetSocketAddress address = named;
    Route route = null;
    try {
      address = nextAddress();
      long deadline =
          resumes ? Nanos.after(options.timeout().dividedBy(2)) : Nanos.after(options.timeout());
      socket = new ControlSocket(SocketChannel.open());
      socket.connect(address, resumes ? Nanos.after(REDIAL_TIMEOUT) : deadline);
      Frame.Welcome welcome = introduce(socket, deadline);
      route = choose(socket, welcome);
      if (route == null) {
        return false;
      }
      propose(socket, welcome, route, deadline);
      socket = null;
    } catch (Refused e) {
      hub.locked(() -> connection.fail(e.reason));
    } catch (RdmaException | IllegalArgumentException e) {
      hub.locked(() -> connection.obstacle = String.valueOf(e.getMessage()));
      return route != null;
    } catch (IOException e) {
      unreachable(address, e);
      return false;
    } finally {
      if (socket != null) {
        socket.close();
      }
    }
    return true;
  }

  private InetSocketAddress nextAddress() throws UnknownHostException {
    if (addresses.isEmpty()) {
      addresses =
          Arrays.stream(InetAddress.getAllByName(named.getHostString()))
              .map(host -> new InetSocketAddress(host, named.getPort()))
              .toList();
    }
    return addresses.get(turn % addresses.size());
  }

  private void unreachable(InetSocketAddress address, IOException cause) {
    boolean refused = cause instanceof ConnectException;
    String what =
        cause instanceof UnknownHostException
            ? "the host is unknown; check its name"
            : refused
                ? "nothing listens there; check the address, and that the peer runs"
                : "no handshake with " + address.getHostString() + ": " + cause.getMessage();
    boolean hopeless =
        resumes ? refused && address.equals(addresses.get(0)) : turn + 1 >= addresses.size();
    turn++;
    hub.locked(
        () -> {
          connection.obstacle = what;
          if (hopeless) {
            connection.fail(
                resumes ? "the peer is gone: nothing listens at its address any more" : what);
          }
        });
  }

  private Frame.Welcome introduce(ControlSocket socket, long deadline) throws IOException, Refused {
    Frame.Greeting greeting = expect(Frame.Greeting.class, socket.read(deadline));
    if (greeting.hasSecret() != options.secret().isPresent()) {
      throw new Refused(
          greeting.hasSecret()
              ? "the peer asks for a secret (a token), and none was given"
              : "the peer has no secret (no token), so it may be the wrong one");
    }
    byte[] nonce = Proofs.nonce();
    socket.write(
        new Frame.Hello(
            id,
            resumes,
            connection.terms,
            nonce,
            Proofs.of(options.secret(), Proofs.Role.CLIENT, greeting.nonce(), nonce)));
    Frame.Welcome welcome = expect(Frame.Welcome.class, socket.read(deadline));
    if (!MessageDigest.isEqual(
        welcome.proof(),
        Proofs.of(options.secret(), Proofs.Role.LISTENER, greeting.nonce(), nonce))) {
      throw new Refused("the peer does not know the secret (the token)");
    }
    if (!resumes) {
      turn = 0;
      addresses =
          Stream.concat(Stream.of(socket.remote()), otherAddresses(welcome)).distinct().toList();
    }
    return welcome;
  }

  private Stream<InetSocketAddress> otherAddresses(Frame.Welcome welcome) {
    return welcome.outlets().stream()
        .filter(outlet -> welcome.everywhere() && Route.isRoce(outlet))
        .map(Outlet::address)
        .filter(host -> !host.isLoopbackAddress() && !host.isLinkLocalAddress())
        .map(host -> new InetSocketAddress(host, named.getPort()));
  }

  private @Nullable Route choose(ControlSocket socket, Frame.Welcome welcome)
      throws IOException, Refused {
    InetAddress local = socket.local().getAddress();
    List<Outlet> here = Route.outlets(hub.rdma, options, local);
    List<Route> routes =
        Route.between(
            here,
            welcome.outlets(),
            local.isLoopbackAddress() || local.equals(socket.remote().getAddress()));
    for (Route route : routes) {
      if (tried.add(route)) {
        return route;
      }
    }
    tried.clear();
    if (routes.isEmpty()) {
      hub.locked(
          () ->
              connection.obstacle =
                  "no active device here "
                      + here
                      + " can reach one there "
                      + welcome.outlets()
                      + (options.devices().isEmpty()
                          ? ""
                          : ", and only " + options.devices() + " may be used here")
                      + "; between hosts with no RDMA NIC, give each a software device on its own address: -Dhotverbs.software.devices=soft0=ADDRESS");
    }
    if (!resumes) {
      throw new Refused(hub.get(() -> connection.obstacle));
    }
    return null;
  }

  private void propose(ControlSocket socket, Frame.Welcome welcome, Route route, long deadline)
      throws IOException, Refused {
    Link link = hub.get(() -> hub.rails.newLink(route.here(), socket));
    boolean attached = false;
    try {
      socket.write(
          new Frame.Proposal(
              welcome.outlets().indexOf(route.there()),
              link.id,
              link.queuePair.address().toBytes()));
      Frame.Acceptance acceptance = expect(Frame.Acceptance.class, socket.read(deadline));
      link.queuePair.connect(QueueAddress.fromBytes(acceptance.queue()));
      hub.lock();
      try {
        link.peerId = acceptance.link();
        link.peerReady = true;
        connection.obstacle = "no packet crossed from " + route;
        connection.attach(link, welcome.terms());
        attached = true;
      } finally {
        hub.unlock();
      }
    } catch (RdmaException | IllegalArgumentException | IOException e) {
      socket.tell(new Frame.Broken(String.valueOf(e.getMessage())));
      throw e;
    } finally {
      if (!attached) {
        hub.locked(link::close);
      }
    }
  }

  private static <T extends Frame> T expect(Class<T> type, Frame frame) throws Refused {
    if (frame instanceof Frame.Failed failed) {
      throw new Refused("the peer refused: " + failed.reason());
    } else if (frame instanceof Frame.Broken broken) {
      throw new RdmaException(RdmaException.Kind.UNAVAILABLE, "the peer says: " + broken.reason());
    } else if (!type.isInstance(frame)) {
      throw new Violation("a handshake out of order");
    }
    return type.cast(frame);
  }

  /** No later attempt could end otherwise. */
  private static final class Refused extends Exception {
    private static final long serialVersionUID = 1;
    final String reason;

    Refused(String reason) {
      super(reason);
      this.reason = reason;
    }
  }
}
