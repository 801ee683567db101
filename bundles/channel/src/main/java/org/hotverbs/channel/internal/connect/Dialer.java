package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.loop.Failures;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Extensions;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.PortAddress;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The connecting side of a channel. It gets the first link and every later one in the same way,
 * choosing the address and the time of each {@link ClientHandshake}.
 */
public final class Dialer implements Connection.LinkFinder, ClientHandshake.Owner {
  /** Hears once how the first attempt to connect ended. */
  public interface Result {
    void connected(Channel channel);

    void failed(RdmaException cause);
  }

  private static final long MIN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /** An address that needs no look-up, and so need not wait behind a slow one. */
  private static final Pattern LITERAL =
      Pattern.compile(
          "((25[0-5]|2[0-4]\\d|1?\\d?\\d)\\.){3}(25[0-5]|2[0-4]\\d|1?\\d?\\d)|\\[?\\p{XDigit}*:.*");

  final Connection connection;
  final LocalEndpoint endpoint;

  private final UUID id = UUID.randomUUID();
  private final InetSocketAddress named;
  private final @Nullable InetSocketAddress from;
  private final Result result;
  private final Task dial;
  private final DialQueues.Turn turn;
  private List<InetSocketAddress> addresses = List.of();
  private int nextAddress;
  private @Nullable ClientHandshake handshake;
  private long pause;
  private boolean wasWelcomed;

  /** It outlives a link that may prove to be of no use. */
  private @Nullable RouteSearch search;

  private @Nullable Attempt attempt;
  private @Nullable Route route;
  private NicWatch.@Nullable Group watch;

  /** Starts connecting. Needs the domain's lock, as all else does. */
  public Dialer(
      LocalEndpoint endpoint,
      InetSocketAddress named,
      @Nullable InetSocketAddress from,
      Result result) {
    this.endpoint = endpoint;
    this.named = named;
    this.from = from;
    this.result = result;
    DomainServices services = endpoint.services();
    dial = new Task(services.loop, this::dial);
    turn = services.dials.new Turn(named, dial);
    connection = new Connection(endpoint, this, named);
    try {
      if (!named.isUnresolved()) {
        resolved(List.of(named));
      } else if (LITERAL.matcher(named.getHostString()).matches()) {
        resolved(lookUp());
      } else {
        services.resolver.submit(
            "cannot look up the host", this::lookUp, this::resolved, connection::failToConnect);
      }
    } catch (RdmaException e) {
      connection.failToConnect(e);
    }
  }

  public Channel channel() {
    return connection.handle();
  }

  @Override
  public void opened() {
    result.connected(connection.handle());
  }

  @Override
  public void linkWorks() {
    Route used = Objects.requireNonNull(route);
    Objects.requireNonNull(attempt).end();
    attempt = null;
    search().worked(used);
    search = connection.wasOpen() ? search : null;
    if (used.usesSoftware() && connection.peerHas(Extensions.PROBES)) {
      watch = endpoint.services().nicWatch.watch(this, named);
    }
  }

  @Override
  public void linkLost(String reason, boolean fresh) {
    if (fresh) {
      search = null;
      pause = 0;
    } else {
      if (attempt != null) {
        search().failed(attempt, reason);
      } else {
        search().disappointed(Objects.requireNonNull(route), reason);
      }
      connection.setObstacle(search().report(null));
    }
    forgetLink();
    dial.schedule();
  }

  @Override
  public void listenerMoved(int tcpPort) {
    addresses =
        addresses.stream().map(old -> new InetSocketAddress(old.getAddress(), tcpPort)).toList();
  }

  @Override
  public void ended(@Nullable Frame lastWords) {
    if (handshake != null) {
      handshake.abandon(lastWords);
    }
    handshake = null;
    forgetLink();
    dial.cancel();
    turn.release();
    if (!connection.wasOpen()) {
      result.failed(connection.refusal());
    }
  }

  @Override
  public void waitsFor(String obstacle) {
    connection.setObstacle(search().report(obstacle));
  }

  @Override
  public void welcomed(ControlSocket socket, Frame.Welcome welcome) {
    wasWelcomed = true;
    if (!connection.wasOpen()) {
      nextAddress = 0;
      addresses =
          Stream.concat(
                  Stream.of(socket.remote()), otherAddresses(welcome, socket.remote().getPort()))
              .distinct()
              .toList();
    }
  }

  @Override
  public void agreed(Agreement agreement, Attempt made) {
    endHandshake();
    waitsFor("no packet crossed from " + made);
    connection.attach(agreement);
    attempt = made;
    route = made.route;
    made.start(
        !made.route.isLoopback() && connection.peerHas(Extensions.PROBES),
        search().patienceWith(made.route),
        connection.protocol::start,
        connection::loseLink);
  }

  @Override
  public void routeFailed() {
    endHandshake();
    connection.setObstacle(search().report(null));
    dial.schedule();
  }

  @Override
  public void noRouteLeft() {
    endHandshake();
    connection.setObstacle(search().report(null));
    search().startOver();
    if (connection.wasOpen()) {
      dialLater();
    } else {
      connection.fail(connection.obstacle());
    }
  }

  /**
   * Notes a refusal, which is final unless it may come from another listener on a port that the
   * channel's own has left.
   */
  @Override
  public void refused(InetSocketAddress address, String why) {
    endHandshake();
    if (connection.wasOpen() && (connection.canTell() || !addresses.contains(address))) {
      connection.setObstacle(why);
      dialLater();
    } else {
      connection.fail(why);
    }
  }

  @Override
  public void unreachable(InetSocketAddress address, IOException cause) {
    endHandshake();
    if (Failures.lacksDescriptors(cause)) {
      ranOut(Failures.of("cannot open a socket", cause));
      return;
    }
    boolean refused =
        cause instanceof ConnectException
            && !String.valueOf(cause.getMessage()).contains("timed out");
    connection.setObstacle(
        refused
            ? "nothing listens there; check the address, and that the peer runs"
            : "no handshake with " + address.getHostString() + ": " + cause.getMessage());
    nextAddress++;
    if (!connection.wasOpen() && nextAddress >= addresses.size()) {
      connection.fail(connection.obstacle());
    } else if (connection.wasOpen()
        && refused
        && address.equals(addresses.get(0))
        && !connection.canTell()) { // While the old socket is open, the peer lives.
      connection.fail("the peer is gone: nothing listens at its address any more");
    } else {
      dialLater();
    }
  }

  /** Starts a handshake with the listener, at the address whose turn it is. */
  ClientHandshake shakeHands(
      ClientHandshake.Owner owner, ClientHandshake.Purpose purpose, RouteSearch routes)
      throws IOException {
    int index = nextAddress % addresses.size();
    // A later link cannot have the first one's port, and another address may need another source.
    InetSocketAddress source =
        from == null || !wasWelcomed
            ? from
            : index == 0 ? new InetSocketAddress(from.getAddress(), 0) : null;
    try {
      return new ClientHandshake(
          owner, endpoint, id, purpose, routes, addresses.get(index), source);
    } catch (IllegalArgumentException e) {
      throw new IOException(e.toString(), e);
    }
  }

  private RouteSearch search() {
    if (search == null) {
      ChannelOptions options = endpoint.options();
      search =
          new RouteSearch(
              endpoint,
              connection.wasOpen() ? options.silenceTimeout() : options.connectTimeout(),
              false);
    }
    return search;
  }

  private void forgetLink() {
    if (attempt != null) {
      attempt.end();
      attempt = null;
    }
    if (watch != null) {
      watch.leave(this);
      watch = null;
    }
  }

  private void ranOut(RdmaException cause) {
    if (connection.wasOpen()) {
      connection.closeSocket(); // Its descriptor may be the one that is missing.
      connection.setObstacle(cause.getMessage());
      dialLater();
    } else {
      connection.failToConnect(cause);
    }
  }

  private List<InetSocketAddress> lookUp() {
    try {
      return Arrays.stream(InetAddress.getAllByName(named.getHostString()))
          .map(host -> new InetSocketAddress(host, named.getPort()))
          .toList();
    } catch (UnknownHostException e) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE, "the host is unknown; check its name", e);
    }
  }

  private void resolved(List<InetSocketAddress> found) {
    addresses = found;
    dial.schedule();
  }

  private void dial() {
    if (!connection.needsLink() || handshake != null || !turn.take()) {
      return;
    }
    try {
      handshake =
          shakeHands(
              this,
              connection.wasOpen() ? ClientHandshake.Purpose.RESUME : ClientHandshake.Purpose.OPEN,
              search());
    } catch (IOException e) {
      unreachable(addresses.get(nextAddress % addresses.size()), e);
    }
  }

  private void endHandshake() {
    handshake = null;
    turn.release();
  }

  private void dialLater() {
    pause = Math.max(MIN_PAUSE_NANOS, Math.min(MAX_PAUSE_NANOS, 2 * pause));
    dial.scheduleAfter(pause);
  }

  private static Stream<InetSocketAddress> otherAddresses(Frame.Welcome welcome, int tcpPort) {
    return welcome.ports().stream()
        .filter(port -> welcome.everywhere() && port.speaksRoce())
        .map(PortAddress::address)
        .filter(host -> !host.isLoopbackAddress() && !host.isLinkLocalAddress())
        .map(host -> new InetSocketAddress(host, tcpPort));
  }
}
