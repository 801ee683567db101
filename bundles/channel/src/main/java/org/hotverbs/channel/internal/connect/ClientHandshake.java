package org.hotverbs.channel.internal.connect;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.Optional;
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

/** One attempt of a dialer's to get a link. It ends in exactly one call of the dialer. */
final class ClientHandshake implements ControlSocket.Reader {
  private enum Awaiting {
    GREETING,
    WELCOME,
    OWN_QUEUE_PAIR,
    ACCEPTANCE,
    NOTHING
  }

  /** A dead address must leave time for the listener's others. */
  private static final long REDIAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Dialer dialer;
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
  private @Nullable DeviceLink link;

  ClientHandshake(Dialer dialer, InetSocketAddress address, @Nullable InetSocketAddress from)
      throws IOException {
    this.dialer = dialer;
    this.address = address;
    endpoint = dialer.endpoint;
    resumes = dialer.connection.wasOpen();
    DomainLoop loop = endpoint.services().loop;
    expiry = new Task(loop, () -> broke(new SocketTimeoutException("no answer")));
    socket = ControlSocket.dial(loop.control, address, from, this);
    // A first attempt has the channel's own deadline.
    if (resumes) {
      expiry.scheduleAfter(REDIAL_NANOS);
    }
  }

  @Override
  public void connected() {
    if (resumes) {
      expiry.scheduleAfter(endpoint.options().silenceTimeout().toNanos() / 2);
    } else {
      dialer.connection.setObstacle(
          "it takes TCP connections and does not answer as a channel's listener; check the port");
    }
  }

  @Override
  public void received(Frame frame) {
    if (frame instanceof Frame.Failed failed) {
      abandon(null);
      dialer.refused(address, "the peer refused: " + failed.reason());
    } else if (frame instanceof Frame.Broken broken) {
      giveUp("the peer says: " + broken.reason());
    } else if (awaiting == Awaiting.GREETING && frame instanceof Frame.Greeting greeting) {
      introduce(greeting);
    } else if (awaiting == Awaiting.WELCOME && frame instanceof Frame.Welcome given) {
      choose(given);
    } else if (awaiting == Awaiting.ACCEPTANCE && frame instanceof Frame.Acceptance acceptance) {
      finish(acceptance);
    } else {
      throw new Violation("a handshake out of order");
    }
  }

  @Override
  public void broke(IOException cause) {
    abandon(new Frame.Broken(String.valueOf(cause.getMessage())));
    dialer.unreachable(address, cause);
  }

  @Override
  public void violated(Violation cause) {
    abandon(null);
    dialer.refused(address, cause.getMessage());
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

  private void introduce(Frame.Greeting greeting) {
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
    awaiting = Awaiting.WELCOME;
    socket.send(
        new Frame.Hello(
            dialer.id,
            resumes,
            endpoint.parameters(),
            nonce,
            proof(HmacChallenge.Role.CLIENT),
            new Extensions(Extensions.ALL, token, socket.remote())));
  }

  private void choose(Frame.Welcome given) {
    if (!MessageDigest.isEqual(given.proof(), proof(HmacChallenge.Role.LISTENER))) {
      refuse("the peer does not know the secret (the token)");
      return;
    }
    Route chosen = dialer.choose(socket, given);
    if (chosen == null) {
      abandon(null);
      dialer.noRouteLeft();
      return;
    }
    welcome = given;
    route = chosen;
    awaiting = Awaiting.OWN_QUEUE_PAIR;
    dialer.connection.setObstacle("setting up " + chosen + " did not end; is a driver stopped?");
    endpoint
        .services()
        .ports
        .newLink(
            chosen.here(),
            null,
            made -> propose(given.ports().indexOf(chosen.there()), made),
            failure -> giveUp(failure.getMessage()));
  }

  private void propose(int port, DeviceLink made) {
    if (awaiting == Awaiting.NOTHING) {
      made.close(() -> {});
    } else {
      link = made;
      awaiting = Awaiting.ACCEPTANCE;
      socket.send(new Frame.Proposal(port, made.id, made.address().toBytes()));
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
    awaiting = Awaiting.NOTHING;
    expiry.cancel();
    dialer.agreed(
        new Agreement(
            made,
            acceptance.link(),
            socket,
            terms.parameters(),
            terms.extensions(),
            new Heartbeats.Key(token, terms.extensions().heartbeatToken(), true)),
        Objects.requireNonNull(route));
    made.connect(peer, dialer.connection.protocol::start);
  }

  private void giveUp(String why) {
    if (awaiting != Awaiting.NOTHING) {
      abandon(new Frame.Broken(why));
      if (route != null) {
        dialer.routeFailed(why);
      } else {
        dialer.connection.setObstacle(why);
        dialer.noRouteLeft();
      }
    }
  }

  private void refuse(String why) {
    abandon(null);
    dialer.refused(address, why);
  }

  private byte[] proof(HmacChallenge.Role role) {
    return HmacChallenge.proof(endpoint.options().secret(), role, listenerNonce, nonce);
  }
}
