package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.hotverbs.channel.internal.device.DeviceLink;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.wire.Extensions;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.QueueAddress;
import org.jspecify.annotations.Nullable;

/**
 * The client's half of setting up one link. Unless abandoned, it tells its owner once how it ended.
 */
final class ClientHandshake implements ControlSocket.Reader {
  interface Owner {
    /** Says what would be to blame if time ran out now. */
    default void waitsFor(String obstacle) {}

    default void connected() {}

    default void greeted() {}

    default void welcomed(ControlSocket socket, Frame.Welcome welcome) {}

    void agreed(Agreement agreement, Attempt attempt);

    /** The search knows why, and may have another route. */
    void routeFailed();

    void noRouteLeft();

    void refused(InetSocketAddress address, String why);

    void unreachable(InetSocketAddress address, IOException cause);
  }

  enum Purpose {
    OPEN,
    RESUME,
    TRIAL,
    /** A trial that belongs to no channel. It is as patient as a first attempt. */
    CHECK
  }

  private enum Awaiting {
    GREETING,
    WELCOME,
    OWN_QUEUE_PAIR,
    ACCEPTANCE,
    NOTHING
  }

  /** A dead address must leave time for the listener's others. */
  private static final long REDIAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Owner owner;
  private final UUID channel;
  private final Purpose purpose;
  private final RouteSearch search;
  private final LocalEndpoint endpoint;
  private final InetSocketAddress address;
  private final boolean resumes;
  private final byte[] nonce = HmacChallenge.nonce();
  private final Task expiry;
  private final ControlSocket socket;
  private Awaiting awaiting = Awaiting.GREETING;
  private byte[] listenerNonce = new byte[0];
  private long token;
  private Frame.@Nullable Welcome welcome;
  private @Nullable Route route;

  /** The preamble of a new channel was sent, and nothing has shown yet what the peer is. */
  private boolean peerInDoubt;

  private @Nullable DeviceLink link;

  ClientHandshake(
      Owner owner,
      LocalEndpoint endpoint,
      UUID channel,
      Purpose purpose,
      RouteSearch search,
      InetSocketAddress address,
      @Nullable InetSocketAddress from)
      throws IOException {
    this.owner = owner;
    this.endpoint = endpoint;
    this.channel = channel;
    this.purpose = purpose;
    this.search = search;
    this.address = address;
    resumes = purpose == Purpose.RESUME || purpose == Purpose.TRIAL;
    DomainLoop loop = endpoint.services().loop;
    expiry = new Task(loop, this::expire);
    socket = ControlSocket.dial(loop.control, address, from, this);
    // A first attempt has the channel's own deadline.
    if (resumes) {
      expiry.scheduleAfter(REDIAL_NANOS);
    }
  }

  @Override
  public void connected() {
    owner.connected();
    Duration greetingTimeout = endpoint.options().greetingTimeout().orElse(null);
    if (greetingTimeout != null) {
      socket.sendPreamble();
    }
    if (resumes) {
      expiry.scheduleAfter(endpoint.options().silenceTimeout().toNanos() / 2);
      return;
    }
    owner.waitsFor(
        "it takes TCP connections and does not answer as a channel's listener; check the port");
    if (greetingTimeout != null) {
      peerInDoubt = true;
      expiry.scheduleAfter(greetingTimeout.toNanos());
    }
  }

  @Override
  public void received(Frame frame) {
    if (peerInDoubt && (frame instanceof Frame.Greeting || frame instanceof Frame.Failed)) {
      peerInDoubt = false;
      expiry.cancel();
    }
    if (frame instanceof Frame.Failed failed) {
      abandon(null);
      owner.refused(address, "the peer refused: " + failed.reason());
    } else if (frame instanceof Frame.Broken broken) {
      giveUp("the peer says: " + broken.reason());
    } else if (awaiting == Awaiting.GREETING && frame instanceof Frame.Greeting greeting) {
      introduce(greeting);
    } else if (awaiting == Awaiting.WELCOME && frame instanceof Frame.Welcome given) {
      welcomed(given);
    } else if (awaiting == Awaiting.ACCEPTANCE && frame instanceof Frame.Acceptance acceptance) {
      finish(acceptance);
    } else {
      throw new Violation("a handshake out of order");
    }
  }

  @Override
  public void broke(IOException cause) {
    if (peerInDoubt) {
      refuseAsOtherService("it hung up with no greeting");
      return;
    }
    abandon(new Frame.Broken(String.valueOf(cause.getMessage())));
    owner.unreachable(address, cause);
  }

  @Override
  public void violated(Violation cause) {
    if (peerInDoubt) {
      refuseAsOtherService("it answered in another protocol");
    } else {
      refuse(cause.getMessage());
    }
  }

  /** Stops. From the Welcome on, the listener is told, or it would take this end for gone. */
  void abandon(@Nullable Frame lastWords) {
    if (awaiting == Awaiting.OWN_QUEUE_PAIR || awaiting == Awaiting.ACCEPTANCE) {
      socket.send(lastWords != null ? lastWords : new Frame.Broken("it gave the link up"));
    }
    awaiting = Awaiting.NOTHING;
    expiry.cancel();
    socket.close();
    if (link != null) {
      link.close(() -> {});
      link = null;
    }
  }

  private void expire() {
    if (peerInDoubt) {
      refuseAsOtherService(
          "it sent no greeting within "
              + endpoint.options().greetingTimeout().orElseThrow().toMillis()
              + " ms, unless it is paused");
    } else {
      broke(new SocketTimeoutException("no answer"));
    }
  }

  private void refuseAsOtherService(String sign) {
    refuse("the peer is not Hotverbs, as " + sign + "; run Hotverbs there too, or check the port");
  }

  private void introduce(Frame.Greeting greeting) {
    owner.greeted();
    Optional<String> secret = endpoint.options().secret();
    if (greeting.hasSecret() != secret.isPresent()) {
      socket.send(
          new Frame.Failed(secret.isPresent() ? "it expects a secret" : "it has no secret"));
      refuse(
          greeting.hasSecret()
              ? "the peer asks for a secret (a token), and none was given"
              : "the peer has no secret (no token), so it may be the wrong one");
      return;
    }
    listenerNonce = greeting.nonce();
    // Links that take different ways must not vouch for each other.
    token = endpoint.token() + Objects.hash(socket.local().getAddress(), socket.remote());
    int wishes =
        (search.wantsRocePort() ? Extensions.WANTS_ROCE_PORT : 0)
            | (purpose == Purpose.TRIAL || purpose == Purpose.CHECK ? Extensions.WANTS_TRIAL : 0);
    awaiting = Awaiting.WELCOME;
    socket.send(
        new Frame.Hello(
            channel,
            purpose != Purpose.OPEN,
            endpoint.parameters(),
            nonce,
            proof(HmacChallenge.Role.CLIENT),
            new Extensions(Extensions.ALL | wishes, token, socket.remote())));
  }

  private void welcomed(Frame.Welcome given) {
    if (!MessageDigest.isEqual(given.proof(), proof(HmacChallenge.Role.LISTENER))) {
      refuse("the peer does not know the secret (the token)");
      return;
    }
    welcome = given;
    awaiting = Awaiting.OWN_QUEUE_PAIR;
    owner.welcomed(socket, given);
    owner.waitsFor("no software device was lent in time; is a driver stopped?");
    endpoint
        .services()
        .lentDevices
        .provide(endpoint, socket, search.wantsRocePort(), () -> choose(given));
  }

  private void choose(Frame.Welcome given) {
    if (awaiting == Awaiting.NOTHING) {
      return;
    }
    Route chosen = search.next(socket, given);
    if (chosen == null) {
      if (search.widen()) {
        abandon(new Frame.Broken("it looks for more routes"));
        owner.routeFailed();
      } else {
        abandon(resumes ? null : new Frame.Failed("it found no route"));
        owner.noRouteLeft();
      }
      return;
    }
    route = chosen;
    owner.waitsFor("setting up " + chosen + " did not end; is a driver stopped?");
    endpoint
        .services()
        .ports
        .newLink(
            search.specFor(chosen),
            null,
            made -> propose(given.ports().indexOf(chosen.there()), search.remarkOn(chosen), made),
            failure -> giveUp(failure.getMessage()));
  }

  private void propose(int port, String remark, DeviceLink made) {
    if (awaiting == Awaiting.NOTHING) {
      made.close(() -> {});
    } else {
      link = made;
      awaiting = Awaiting.ACCEPTANCE;
      socket.send(new Frame.Proposal(port, made.id, made.address().toBytes(), remark));
    }
  }

  private void finish(Frame.Acceptance acceptance) {
    QueueAddress peer;
    try {
      peer = QueueAddress.fromBytes(acceptance.queue());
    } catch (IllegalArgumentException e) {
      giveUp(String.valueOf(e.getMessage()));
      return;
    }
    DeviceLink made = Objects.requireNonNull(link);
    Frame.Welcome terms = Objects.requireNonNull(welcome);
    Route chosen = Objects.requireNonNull(route);
    awaiting = Awaiting.NOTHING;
    expiry.cancel();
    owner.agreed(
        new Agreement(
            made,
            acceptance.link(),
            socket,
            terms.parameters(),
            terms.extensions(),
            new Heartbeats.Key(token, terms.extensions().heartbeatToken(), true),
            search.fallbackCause(chosen)),
        new Attempt(endpoint.services().loop, chosen, made, peer));
  }

  private void giveUp(String why) {
    if (awaiting != Awaiting.NOTHING) {
      abandon(new Frame.Broken(why));
      if (route != null) {
        search.failed(route, why);
        owner.routeFailed();
      } else {
        owner.unreachable(address, new IOException(why));
      }
    }
  }

  private void refuse(String why) {
    abandon(null);
    owner.refused(address, why);
  }

  private byte[] proof(HmacChallenge.Role role) {
    return HmacChallenge.proof(endpoint.options().secret(), role, listenerNonce, nonce);
  }
}
