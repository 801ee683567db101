package org.hotverbs.channel.internal.session;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.security.MessageDigest;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.tls.Handshake;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Introduction;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * The client's half of opening a session. Unless abandoned, it tells its owner once how it ended.
 */
final class ClientHandshake implements FrameSocket.Reader {
  interface Outcome {
    default void connected() {}

    /** Returns whether to go on. */
    default boolean greeted() {
      return true;
    }

    void agreed(Terms terms);

    /** Somebody is there, and will not have this channel. */
    void refused(String why);

    void unreachable(InetSocketAddress address, IOException cause);
  }

  /** A dead address must leave time for the listener's others. */
  private static final long REDIAL_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The kernel takes longer than this to give up on an address that does not answer. */
  private static final long REFUSAL_NANOS = TimeUnit.SECONDS.toNanos(3);

  private final Outcome owner;
  private final UUID channel;
  private final Frame.Purpose purpose;
  private final LocalEndpoint endpoint;
  private final InetSocketAddress address;
  private final String host;
  private final byte[] nonce = HmacChallenge.nonce();
  private final long start = System.nanoTime();
  private final Task expiry;
  private final FrameSocket socket;
  private boolean connected;
  private byte @Nullable [] listenerNonce;

  /** Null until the Hello has been sent. */
  private @Nullable Introduction own;

  ClientHandshake(
      Outcome owner,
      LocalEndpoint endpoint,
      UUID channel,
      Frame.Purpose purpose,
      String host,
      InetSocketAddress address,
      @Nullable InetSocketAddress from)
      throws IOException {
    this.owner = owner;
    this.endpoint = endpoint;
    this.channel = channel;
    this.purpose = purpose;
    this.address = address;
    this.host = host;
    expiry = new Task(endpoint.services().loop, this::expire);
    try {
      socket = FrameSocket.dial(endpoint.services().sockets, address, from, this);
    } catch (IllegalArgumentException e) {
      throw new IOException(e.toString(), e);
    }
    // A first attempt has the channel's own deadline.
    if (purpose == Frame.Purpose.RESUME) {
      expiry.scheduleAfter(REDIAL_NANOS);
    }
  }

  @Override
  public void connected() {
    connected = true;
    owner.connected();
    socket.sendPreamble();
    ChannelOptions options = endpoint.options();
    if (purpose == Frame.Purpose.RESUME) {
      expiry.cancel(); // A listener that is paused answers later, and the channel has its deadline.
    } else if (options.greetingTimeout().isPresent()) {
      expiry.scheduleAfter(options.greetingTimeout().get().toNanos());
    }
    if (options.encrypted()) {
      socket.secure(Handshake.ofClient(options, host));
    } else if (options.secret().isEmpty() && options.greetingTimeout().isEmpty()) {
      introduce(); // With nothing to prove, this saves a round trip.
    } else {
      socket.send(
          Frame.HEARTBEAT); // A listener that encrypts says nothing until it has heard something.
    }
  }

  @Override
  public void secured() {
    if (endpoint.options().secret().isEmpty()) {
      introduce();
    }
  }

  @Override
  public void received(Frame frame) {
    if (frame instanceof Frame.Failed failed) {
      refuse("the peer refused: " + failed.reason());
    } else if (listenerNonce == null && frame instanceof Frame.Greeting greeting) {
      greeted(greeting);
    } else if (listenerNonce != null && frame instanceof Frame.Welcome welcome) {
      welcomed(welcome);
    } else {
      throw new Violation("a handshake out of order");
    }
  }

  /**
   * The JDK has one exception for a refusal and for the kernel's timeout, and words it in the
   * user's language.
   */
  @Override
  public void broke(IOException cause) {
    if (cause instanceof SSLException && listenerNonce == null) {
      expiry.cancel(); // The socket closes by itself, once the listener has heard why.
      owner.refused(
          "the TLS handshake failed: "
              + cause.getMessage()
              + "; check both ends' certificates, and whom they trust");
      return;
    }
    abandon();
    if (connected && listenerNonce == null) {
      owner.refused(
          purpose == Frame.Purpose.RESUME
              ? "the peer is gone: its address hangs up"
              : notHotverbs("it hung up with no greeting"));
    } else if (cause instanceof ConnectException && System.nanoTime() - start > REFUSAL_NANOS) {
      owner.unreachable(address, new SocketTimeoutException(cause.getMessage()));
    } else {
      owner.unreachable(address, cause);
    }
  }

  @Override
  public void violated(Violation cause) {
    refuse(
        listenerNonce == null
            ? notHotverbs("it answered in another protocol")
            : cause.getMessage());
  }

  /** Stops. A listener that has let this end resume must not take that for its end. */
  void abandon() {
    expiry.cancel();
    if (purpose == Frame.Purpose.RESUME && own != null) {
      socket.reset();
    } else {
      socket.close();
    }
  }

  private void expire() {
    if (connected) {
      refuse(
          "the peer is not Hotverbs, or is paused: it sent no greeting within "
              + endpoint.options().greetingTimeout().orElseThrow().toMillis()
              + " ms; check that it runs, and the port");
    } else {
      broke(new SocketTimeoutException("no answer"));
    }
  }

  private static String notHotverbs(String sign) {
    return "the peer is not Hotverbs, as "
        + sign
        + "; it is some other service, so check the port, or run Hotverbs there too";
  }

  private void greeted(Frame.Greeting greeting) {
    listenerNonce = greeting.nonce();
    expiry.cancel();
    boolean hasSecret = endpoint.options().secret().isPresent();
    boolean encrypts = endpoint.options().encrypted();
    if (greeting.version() != Frames.VERSION) {
      socket.send(new Frame.Failed(Frames.otherVersion(greeting.version())));
      refuse(Frames.otherVersion(greeting.version()));
    } else if (!owner.greeted()) {
      abandon();
    } else if (greeting.encrypts()
        && !greeting.hasSecret()
        && endpoint.options().sslContext().isEmpty()) {
      socket.send(new Frame.Failed("it trusts no certificate"));
      refuse(
          "the peer has a certificate and no secret; a channel needs an sslContext for it, and 'openssl s_client' shows the certificate");
    } else if (greeting.hasSecret() != hasSecret) {
      socket.send(
          new Frame.Failed(
              hasSecret ? "it has a secret, and this listener has none" : "it has no secret"));
      refuse(
          greeting.hasSecret()
              ? "the peer asks for a secret (a token), and none was given"
              : "the peer has no secret (no token), so it may be the wrong listener");
    } else if (greeting.encrypts() != encrypts || socket.isEncrypted() != encrypts) {
      socket.send(new Frame.Failed(encrypts ? "it expects encryption" : "it does not encrypt"));
      refuse(
          (encrypts
                  ? "the peer does not encrypt, and this end does; "
                  : "the peer encrypts, and this end does not; ")
              + (hasSecret
                  ? "give --no-encryption or encryption(false) at both ends or at neither"
                  : "give both ends an sslContext or neither"));
    } else if (own == null) {
      introduce();
    }
  }

  private void introduce() {
    // Sessions that take different ways must not vouch for each other.
    own =
        endpoint.introduction(
            endpoint.token() + Objects.hash(socket.local().getAddress(), socket.remote()));
    socket.send(
        new Frame.Hello(
            channel,
            purpose,
            own,
            socket.local(),
            socket.remote(),
            nonce,
            proof(HmacChallenge.Role.CLIENT)));
  }

  private void welcomed(Frame.Welcome welcome) {
    if (MessageDigest.isEqual(welcome.proof(), proof(HmacChallenge.Role.LISTENER))) {
      owner.agreed(
          new Terms(
              socket,
              true,
              purpose,
              Objects.requireNonNull(own),
              welcome.listener(),
              welcome.direct(),
              false));
    } else {
      refuse("the peer does not know the secret (the token)");
    }
  }

  private void refuse(String why) {
    abandon();
    owner.refused(why);
  }

  private byte[] proof(HmacChallenge.Role role) {
    return HmacChallenge.proof(
        endpoint.options().secret(),
        role,
        Objects.requireNonNullElse(listenerNonce, new byte[0]),
        nonce,
        socket.binding());
  }
}
