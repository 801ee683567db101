package org.hotverbs.channel.internal.session;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/**
 * The connecting side of a channel. It gets the first session and every later one in the same way,
 * choosing the address and the time of each {@link ClientHandshake}.
 */
public final class Dialer implements Connection.SessionFinder, ClientHandshake.Outcome {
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

  private final Connection connection;
  private final LocalEndpoint endpoint;

  private final UUID id = UUID.randomUUID();
  private final @Nullable InetSocketAddress from;
  private final String host;
  private final Result result;
  private final Task dial;
  private final Turns<InetSocketAddress>.Turn turn;

  /** Once the channel is open, the first is the one that it was opened through. */
  private List<InetSocketAddress> addresses = List.of();

  private int nextAddress;
  private @Nullable ClientHandshake handshake;
  private long pause;

  /** Starts connecting. Needs the domain's lock, as all else does. */
  public Dialer(
      LocalEndpoint endpoint,
      InetSocketAddress named,
      @Nullable InetSocketAddress from,
      Result result) {
    this.endpoint = endpoint;
    this.from = from;
    host = named.getHostString();
    this.result = result;
    DomainServices services = endpoint.services();
    dial = new Task(services.loop, this::dial);
    turn = services.dials.new Turn(named, dial);
    connection = new Connection(endpoint, this, named);
    try {
      if (!named.isUnresolved()) {
        resolved(List.of(named));
      } else if (LITERAL.matcher(named.getHostString()).matches()) {
        resolved(lookUp(named));
      } else {
        services.resolver.submit(
            "cannot look up the host",
            () -> lookUp(named),
            this::resolved,
            connection::failToConnect);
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
  public void needsSession() {
    if (!dial.hasTime()) {
      dial.schedule();
    }
  }

  @Override
  public void learned(List<InetAddress> listenerAddresses) {
    InetSocketAddress first = addresses.get(0);
    addresses =
        Stream.concat(
                Stream.of(first),
                listenerAddresses.stream()
                    .map(host -> new InetSocketAddress(host, first.getPort())))
            .distinct()
            .toList();
  }

  @Override
  public void ended(@Nullable Frame lastWords) {
    if (handshake != null) {
      handshake.abandon();
    }
    endHandshake();
    dial.cancel();
    if (!connection.wasOpen()) {
      result.failed(connection.refusal());
    }
  }

  @Override
  public void connected() {
    if (!connection.canTell()) {
      connection.outage.setObstacle(
          "it takes TCP connections and does not answer as a channel's listener; check the port, and that it is not paused");
    }
  }

  @Override
  public boolean greeted() {
    if (!connection.needsSession()) {
      endHandshake();
    }
    return handshake != null;
  }

  @Override
  public void agreed(Terms terms) {
    if (connection.wasOpen() && !Objects.equals(connection.identity(), terms.socket().identity())) {
      terms.socket().reset();
      refused(
          "the listener is now "
              + terms.socket().identity()
              + ", and was "
              + connection.identity());
      return;
    }
    endHandshake();
    pause = 0;
    if (!connection.wasOpen()) {
      addresses = List.of(terms.socket().remote());
    }
    nextAddress = 0;
    connection.attach(terms);
  }

  /**
   * Only the address that the channel was opened through speaks for the peer, and not while the old
   * session stands.
   */
  @Override
  public void refused(String why) {
    endHandshake();
    if (connection.wasOpen() && (connection.canTell() || !isAtFirstAddress())) {
      nextAddress++;
      dialLater();
    } else {
      connection.fail(why);
    }
  }

  @Override
  public void unreachable(InetSocketAddress address, IOException cause) {
    if (connection.wasOpen() && cause instanceof ConnectException) {
      refused("the peer is gone: nothing listens at its address any more");
      return;
    }
    endHandshake();
    // What an earlier address said is worth more than that a later one cannot be used at all.
    if (nextAddress == 0 || connection.wasOpen() || !address.getAddress().isLoopbackAddress()) {
      connection.outage.setObstacle(
          cause instanceof ConnectException
              ? "nothing listens there; check the address, and that the peer runs"
              : "no handshake with " + address.getHostString() + ": " + cause.getMessage());
    }
    nextAddress++;
    if (!connection.wasOpen() && nextAddress >= addresses.size()) {
      connection.fail(connection.outage.obstacle());
    } else {
      dialLater();
    }
  }

  /**
   * Returns a host's addresses. A name for loopback stands for that of both families, since a
   * listener's choice between them follows its JVM's settings and not the name service.
   */
  static List<InetSocketAddress> lookUp(InetSocketAddress named) {
    try {
      List<InetAddress> hosts =
          new ArrayList<>(List.of(InetAddress.getAllByName(named.getHostString())));
      if (hosts.stream().allMatch(InetAddress::isLoopbackAddress)
          && !LITERAL.matcher(named.getHostString()).matches()) {
        hosts.add(InetAddress.getByName("127.0.0.1"));
        hosts.add(InetAddress.getByName("::1"));
      }
      return hosts.stream()
          .distinct()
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
    if (handshake != null) {
      return;
    }
    // A silent peer is most likely paused, and would answer a second connection no sooner.
    if (!connection.needsSession() || (connection.canTell() && addresses.size() == 1)) {
      turn.release();
      return;
    } else if (!turn.take()) {
      return;
    }
    nextAddress += connection.canTell() && isAtFirstAddress() ? 1 : 0;
    InetSocketAddress address = addresses.get(nextAddress % addresses.size());
    try {
      handshake =
          new ClientHandshake(
              this,
              endpoint,
              id,
              connection.wasOpen() ? Frame.Purpose.RESUME : Frame.Purpose.OPEN,
              host,
              address,
              source());
    } catch (IOException e) {
      unreachable(address, e);
    } catch (RdmaException e) {
      ranOut(e);
    }
  }

  /**
   * A later session cannot have the first one's port, and another address may need another source.
   */
  private @Nullable InetSocketAddress source() {
    if (from == null || !connection.wasOpen()) {
      return from;
    }
    return isAtFirstAddress() ? new InetSocketAddress(from.getAddress(), 0) : null;
  }

  private boolean isAtFirstAddress() {
    return nextAddress % addresses.size() == 0;
  }

  private void ranOut(RdmaException cause) {
    turn.release();
    if (connection.wasOpen()) {
      connection.outage.setObstacle(cause.getMessage());
      dialLater();
    } else {
      connection.failToConnect(cause);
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
}
