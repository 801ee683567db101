package org.hotverbs.channel.internal.session;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javax.net.ssl.SSLException;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.internal.link.FrameSocket;
import org.hotverbs.channel.internal.link.Sockets;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.loop.Task;
import org.hotverbs.channel.internal.loop.Throttle;
import org.hotverbs.channel.internal.tls.Handshake;
import org.hotverbs.channel.internal.util.LinkedQueue;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.channel.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * A listener's connections from their accept to their Hello: it filters them, runs TLS, checks
 * their secret, and logs those that are refused. Used under the lock of the listener's domain.
 */
final class Backlog {
  /** A caller that knows the secret, with the proof that this end knows it too. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Verified(FrameSocket socket, Frame.Hello hello, byte[] listenerProof) {}

  private static final int MAX_CALLERS = 1024;
  private static final String NOT_ENCRYPTED = "it does not encrypt; " + Frames.SAME_ENCRYPTION;

  /** A caller that has been silent for so long makes way, so that strangers keep nobody out. */
  private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** How long a client of a protocol in which the server speaks first is kept waiting. */
  private static final long PREAMBLE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  private final DomainLoop loop;
  private final Sockets sockets;
  private final ChannelOptions options;
  private final Consumer<Verified> verified;
  private final LinkedQueue<Caller> pending = new LinkedQueue<>();
  private final Throttle refusals;

  /** Who takes the connections that are no channels, if the port serves those too. */
  private @Nullable BiConsumer<? super SocketChannel, ? super ByteBuffer> otherClients;

  Backlog(DomainServices services, ChannelOptions options, Consumer<Verified> verified) {
    loop = services.loop;
    sockets = services.sockets;
    this.options = options;
    this.verified = verified;
    refusals = new Throttle(loop);
  }

  void setOtherClients(@Nullable BiConsumer<? super SocketChannel, ? super ByteBuffer> consumer) {
    otherClients = consumer;
  }

  boolean makeRoom() {
    Caller oldest = pending.peek();
    if (pending.size() >= MAX_CALLERS
        && oldest != null
        && System.nanoTime() - oldest.since > GRACE_NANOS) {
      oldest.makeWay();
    }
    return pending.size() < MAX_CALLERS;
  }

  void add(FrameSocket socket) {
    Caller caller = new Caller(socket);
    Predicate<? super InetSocketAddress> filter = options.acceptFilter().orElse(null);
    if (filter == null) {
      caller.start(null);
    } else {
      loop.afterUnlock(
          () -> {
            String refusal = judge(filter, socket.remote());
            loop.run(() -> caller.start(refusal));
          });
    }
  }

  /** Tells a caller why, hangs up, and logs its address. */
  void refuse(FrameSocket socket, String reason) {
    socket.send(new Frame.Failed(reason));
    socket.close();
    log(socket, reason);
  }

  void close() {
    pending.toList().forEach(Caller::hangUp);
  }

  private void log(FrameSocket socket, String reason) {
    InetAddress host = socket.remote().getAddress();
    refusals.warn(
        host,
        "the listener on port "
            + socket.local().getPort()
            + " refused "
            + host.getHostAddress()
            + ":"
            + socket.remote().getPort()
            + ": "
            + reason);
  }

  private static @Nullable String judge(
      Predicate<? super InetSocketAddress> filter, InetSocketAddress caller) {
    try {
      return filter.test(caller) ? null : "its filter does not allow this address";
    } catch (RuntimeException e) {
      return "its filter threw " + e.getClass().getName();
    }
  }

  private final class Caller implements FrameSocket.Reader {
    final long since = System.nanoTime();

    private final FrameSocket socket;
    private final byte[] nonce = HmacChallenge.nonce();
    private final LinkedQueue.Node<Caller> node = new LinkedQueue.Node<>(this);
    private final Task expiry = new Task(loop, this::expire);

    /** Whether its port also serves plain TCP. */
    private boolean shared;

    private boolean begun;

    Caller(FrameSocket socket) {
      this.socket = socket;
      pending.add(node);
      expiry.scheduleAfter(options.connectTimeout().toNanos());
    }

    void start(@Nullable String refusal) {
      if (!node.isQueued()) {
        return;
      } else if (refusal != null) {
        leave();
        refuse(socket, refusal);
        return;
      }
      socket.joinDomain(sockets);
      socket.passTo(this);
      if (otherClients != null) {
        shared = true;
        expiry.scheduleAfter(PREAMBLE_NANOS);
      } else if (options.encrypted()) {
        expiry.scheduleAfter(options.connectTimeout().toNanos() / 2);
      } else {
        begin();
      }
    }

    @Override
    public void opensWith(boolean preamble) {
      if (!begun && (preamble || !shared)) {
        expiry.scheduleAfter(options.connectTimeout().toNanos());
        begin();
      } else if (!begun) {
        passOn();
      }
    }

    @Override
    public void secured() {
      greet();
    }

    /**
     * The greeting lets the caller word its own error. Nothing that it says in the clear is read.
     */
    @Override
    public void unsecured() {
      leave();
      greet();
      socket.closeGently();
      log(socket, NOT_ENCRYPTED);
    }

    @Override
    public void received(Frame frame) {
      if (frame instanceof Frame.Heartbeat) {
        return;
      } else if (frame instanceof Frame.Failed failed) {
        hangUp();
        log(socket, failed.reason());
      } else if (!(frame instanceof Frame.Hello hello)) {
        throw new Violation("a handshake out of order");
      } else if (options.encrypted() != socket.isEncrypted()) {
        leave();
        refuse(socket, NOT_ENCRYPTED);
      } else if (MessageDigest.isEqual(hello.proof(), proof(HmacChallenge.Role.CLIENT, hello))) {
        leave();
        verified.accept(new Verified(socket, hello, proof(HmacChallenge.Role.LISTENER, hello)));
      } else {
        leave();
        refuse(
            socket,
            Arrays.equals(hello.proof(), new byte[HmacChallenge.BYTES])
                ? "it has no secret"
                : "the secret (the token) is wrong");
      }
    }

    /** Port scans and health checks hang up like this, and nobody has refused them. */
    @Override
    public void broke(IOException cause) {
      leave();
      if (cause instanceof SSLException) {
        log(socket, "the TLS handshake failed: " + cause.getMessage());
      }
    }

    @Override
    public void violated(Violation cause) {
      leave();
      refuse(socket, cause.getMessage());
    }

    void expire() {
      if (!begun && shared && socket.isRead()) {
        passOn();
      } else if (!begun && socket.isRead()) {
        // A client of version 1 waits for this, and can then be told why it is refused.
        begun = true;
        expiry.scheduleAfter(options.connectTimeout().toNanos() / 2);
        greet();
      } else {
        hangUp();
        log(socket, "it did not introduce itself in time");
      }
    }

    void makeWay() {
      begun |= !shared;
      expire();
    }

    void hangUp() {
      leave();
      socket.close();
    }

    private void begin() {
      begun = true;
      if (options.encrypted()) {
        socket.secure(Handshake.ofListener(options));
      } else {
        greet();
      }
    }

    private void greet() {
      socket.send(
          new Frame.Greeting(
              options.secret().isPresent(), nonce, Frames.VERSION, options.encrypted()));
    }

    private void passOn() {
      BiConsumer<? super SocketChannel, ? super ByteBuffer> consumer = otherClients;
      if (consumer == null) {
        hangUp(); // The listener has closed meanwhile.
        return;
      }
      leave();
      SocketChannel plain = socket.detach();
      loop.afterUnlock(() -> consumer.accept(plain, socket.unread()));
    }

    private void leave() {
      node.remove();
      expiry.cancel();
    }

    private byte[] proof(HmacChallenge.Role role, Frame.Hello hello) {
      return HmacChallenge.proof(options.secret(), role, nonce, hello.nonce(), socket.binding());
    }
  }
}
