package org.hotverbs.channel.internal;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Outlet;
import org.hotverbs.channel.internal.wire.Proofs;
import org.hotverbs.channel.internal.wire.Violation;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.Threads;
import org.jspecify.annotations.Nullable;

/** The listening side: it answers handshakes, for new channels and for those that resume. */
final class Acceptor implements Listener {
  private static final int BACKLOG = 1024;
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final EndpointHandle endpoint;
  private final Hub hub;
  private final ServerSocketChannel server;
  private final InetSocketAddress address;
  private final Condition changes;
  private final Map<UUID, Connection> channels = new HashMap<>();
  private final Set<Connection> unaccepted = new LinkedHashSet<>();
  private final Set<Connection> ready = new LinkedHashSet<>();
  private final ArrayDeque<Promise<Channel>> accepts = new ArrayDeque<>();
  private final Set<ControlSocket> handshakes = new LinkedHashSet<>();
  private final Thread thread;
  private boolean closed;

  Acceptor(EndpointHandle endpoint, InetSocketAddress wanted) {
    this.endpoint = endpoint;
    hub = endpoint.hub;
    changes = hub.newCondition();
    server = bind(wanted);
    address = (InetSocketAddress) server.socket().getLocalSocketAddress();
    thread = Threads.daemon("channel-listener-" + address.getPort(), this::run);
  }

  private static ServerSocketChannel bind(InetSocketAddress address) {
    if (address.isUnresolved()) {
      throw new IllegalArgumentException(
          "cannot listen on an unknown host; check its name: " + address.getHostString());
    }
    try {
      ServerSocketChannel server = ServerSocketChannel.open();
      try {
        return server.bind(address, BACKLOG);
      } catch (IOException e) {
        server.close();
        throw e;
      }
    } catch (IOException e) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          "cannot listen on "
              + address.getHostString()
              + ":"
              + address.getPort()
              + "; give an address of this host and a free port: "
              + e.getMessage(),
          e);
    }
  }

  void start() {
    thread.start();
  }

  @Override
  public InetSocketAddress address() {
    return address;
  }

  @Override
  public Channel accept(Duration timeout) throws InterruptedException {
    hub.lock();
    try {
      if (!hub.await(changes, () -> closed || !ready.isEmpty(), Nanos.after(timeout))) {
        throw Nanos.timeout("no channel came", timeout);
      }
      requireOpen();
      return handOut();
    } finally {
      hub.unlock();
    }
  }

  @Override
  public CompletableFuture<Channel> acceptAsync(Duration timeout) {
    Promise<Channel> promise = new Promise<>(hub.workers);
    hub.locked(
        () -> {
          accepts.add(promise);
          serveFutures();
          promise.expire(hub, timeout, "no channel came", accepts);
        });
    return promise;
  }

  @Override
  public void close() {
    hub.locked(
        () -> {
          closed = true;
          List.copyOf(unaccepted)
              .forEach(connection -> connection.handle.abort("the listener was closed"));
          unaccepted.clear();
          ready.clear();
          serveFutures();
          stopIfUnused();
        });
    awaitStop();
  }

  private void requireOpen() {
    if (closed) {
      throw refusal();
    }
  }

  private static RdmaException refusal() {
    return new RdmaException(RdmaException.Kind.CLOSED, "the listener was closed");
  }

  private Channel handOut() {
    Connection connection = ready.iterator().next();
    ready.remove(connection);
    unaccepted.remove(connection);
    return connection.handle;
  }

  private void serveFutures() {
    while (!accepts.isEmpty() && (closed || !ready.isEmpty())) {
      Promise<Channel> promise = accepts.remove();
      if (promise.claim()) {
        if (closed) {
          promise.fail(refusal());
        } else {
          promise.succeed(handOut());
        }
      }
    }
    changes.signalAll();
  }

  private void stopIfUnused() {
    if (closed && channels.isEmpty() && server.isOpen()) {
      handshakes.forEach(ControlSocket::close);
      endpoint.forget(this);
      try {
        server.close();
      } catch (IOException e) {
        Hub.LOG.log(Level.DEBUG, "cannot close a listener", e);
      }
    }
  }

  /** Waits until a stopped listener's port is free. Does nothing under the lock. */
  void awaitStop() {
    try {
      if (!server.isOpen() && !hub.isLocked()) {
        thread.join(TimeUnit.SECONDS.toMillis(1));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    while (server.isOpen()) {
      try {
        ControlSocket socket = new ControlSocket(server.accept());
        hub.locked(
            () -> {
              if (handshakes.size() >= BACKLOG / 4) {
                // Idle strangers must not keep channels from resuming.
                ControlSocket oldest = handshakes.iterator().next();
                handshakes.remove(oldest);
                oldest.close();
              }
              handshakes.add(socket);
            });
        hub.workers.execute(() -> answer(socket));
      } catch (IOException e) {
        if (server.isOpen()) {
          Hub.LOG.log(Level.WARNING, "cannot accept on {0}: {1}", address, e.getMessage());
          LockSupport.parkNanos(RETRY_NANOS);
        }
      }
    }
  }

  private void answer(ControlSocket socket) {
    boolean attached = false;
    try {
      attached = shakeHands(socket);
    } catch (Violation e) {
      socket.tell(new Frame.Failed(e.getMessage()));
    } catch (RdmaException | IllegalArgumentException e) {
      socket.tell(new Frame.Broken(String.valueOf(e.getMessage())));
    } catch (IOException e) {
      Hub.LOG.log(Level.DEBUG, "a handshake broke off", e);
    } finally {
      hub.locked(() -> handshakes.remove(socket));
      if (!attached) {
        socket.close();
      }
    }
  }

  private boolean shakeHands(ControlSocket socket) throws IOException {
    ChannelOptions options = endpoint.options;
    long deadline = Nanos.after(options.timeout());
    byte[] nonce = Proofs.nonce();
    socket.sendPromptly();
    socket.write(new Frame.Greeting(options.secret().isPresent(), nonce));
    if (!(socket.read(deadline) instanceof Frame.Hello hello)) {
      throw new Violation("a handshake out of order");
    }
    String refusal =
        MessageDigest.isEqual(
                hello.proof(),
                Proofs.of(options.secret(), Proofs.Role.CLIENT, nonce, hello.nonce()))
            ? hub.get(() -> refusalOf(hello))
            : "the secret (the token) is wrong";
    if (refusal != null) {
      socket.write(new Frame.Failed(refusal));
      return false;
    }
    List<Outlet> outlets = Route.outlets(hub.rdma, options, socket.local().getAddress());
    socket.write(
        new Frame.Welcome(
            endpoint.terms,
            address.getAddress().isAnyLocalAddress(),
            outlets,
            Proofs.of(options.secret(), Proofs.Role.LISTENER, nonce, hello.nonce())));
    if (!(socket.read(deadline) instanceof Frame.Proposal proposal)
        || proposal.outlet() >= outlets.size()) {
      return false;
    }
    Link link = hub.get(() -> hub.rails.newLink(outlets.get(proposal.outlet()), socket));
    boolean attached = false;
    try {
      link.queuePair.connect(QueueAddress.fromBytes(proposal.queue()));
      link.peerId = proposal.link();
      attached = attach(hello, link);
      return attached;
    } finally {
      if (!attached) {
        hub.locked(link::close);
      }
    }
  }

  private @Nullable String refusalOf(Frame.Hello hello) {
    if (channels.containsKey(hello.channel())) {
      return null;
    } else if (hello.resumes()) {
      return "it no longer has this channel";
    } else if (closed || !endpoint.canReceive()) {
      return "it takes no new channels";
    }
    return unaccepted.size() < BACKLOG ? null : BACKLOG + " channels wait to be accepted";
  }

  private boolean attach(Frame.Hello hello, Link link) throws IOException {
    Frame acceptance = new Frame.Acceptance(link.id, link.queuePair.address().toBytes());
    InetSocketAddress peer = link.socket.remote();
    hub.lock();
    try {
      handshakes.remove(link.socket);
      String refusal = refusalOf(hello);
      if (refusal != null) {
        link.socket.write(new Frame.Failed(refusal));
        return false;
      }
      channels.computeIfAbsent(hello.channel(), id -> admit(id, peer)).attach(link, hello.terms());
      link.socket.tell(acceptance);
      return true;
    } finally {
      hub.unlock();
    }
  }

  private Connection admit(UUID id, InetSocketAddress peer) {
    Connection connection =
        new Connection(
            endpoint,
            new Connection.Keeper() {
              @Override
              public void opened(Connection opened) {
                if (opened.inbox instanceof SharedInbox) {
                  // Its messages flow already, so the application need never accept it.
                  unaccepted.remove(opened);
                }
                ready.add(opened);
                serveFutures();
              }

              @Override
              public void needsLink(boolean fresh) {
                // The client dials.
              }

              @Override
              public void ended(Connection ended) {
                channels.remove(id);
                if (!ended.wasOpen) {
                  unaccepted.remove(ended);
                } else if (ended.inbox instanceof SharedInbox && ready.size() > BACKLOG) {
                  ready.remove(ended);
                }

                stopIfUnused();
              }
            },
            peer);
    unaccepted.add(connection);
    return connection;
  }
}
