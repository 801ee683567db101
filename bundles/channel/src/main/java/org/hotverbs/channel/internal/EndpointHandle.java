package org.hotverbs.channel.internal;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.hotverbs.channel.ArrivalQueue;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.ConnectRequest;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.PathStep;
import org.hotverbs.channel.SharedReceiveContext;
import org.hotverbs.channel.internal.api.ChannelHandle;
import org.hotverbs.channel.internal.api.CompletionOrder;
import org.hotverbs.channel.internal.api.ConnectCalls;
import org.hotverbs.channel.internal.api.ListenerHandle;
import org.hotverbs.channel.internal.api.RequestHandle;
import org.hotverbs.channel.internal.loop.Deadlines;
import org.hotverbs.channel.internal.loop.DomainLoop;
import org.hotverbs.channel.internal.protocol.Budget;
import org.hotverbs.channel.internal.protocol.ChannelProtocol;
import org.hotverbs.channel.internal.protocol.Inbox;
import org.hotverbs.channel.internal.receive.ArrivalQueueHandle;
import org.hotverbs.channel.internal.receive.OwnInbox;
import org.hotverbs.channel.internal.receive.SharedContext;
import org.hotverbs.channel.internal.session.Connection;
import org.hotverbs.channel.internal.session.Dialer;
import org.hotverbs.channel.internal.session.DomainServices;
import org.hotverbs.channel.internal.session.LocalEndpoint;
import org.hotverbs.channel.internal.session.PathCheck;
import org.hotverbs.channel.internal.wire.HmacChallenge;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** An endpoint: its options, its shared receive context, and what it has opened. */
final class EndpointHandle implements Endpoint, LocalEndpoint {
  private final DomainHandle domain;
  private final DomainLoop loop;
  private final ChannelOptions options;
  private final boolean ownsDomain;
  private final long token = ByteBuffer.wrap(HmacChallenge.nonce()).getLong();
  private final List<ListenerHandle> listeners = new ArrayList<>();
  private final Map<Connection, ChannelHandle> channels = new HashMap<>();
  private volatile @Nullable SharedContext shared;
  private volatile boolean closed;
  private int minMultiReceive;
  private boolean used;

  EndpointHandle(DomainHandle domain, ChannelOptions options, boolean ownsDomain) {
    this.domain = domain;
    this.options = options;
    this.ownsDomain = ownsDomain;
    loop = domain.services.loop;
    minMultiReceive = options.minMultiReceive();
    // The JDK's cryptography reads files at its first use, and never works again if it could not.
    if (options.encrypted() || options.secret().isPresent()) {
      byte[] none = {};
      HmacChallenge.proof(Optional.of("any"), HmacChallenge.Role.CLIENT, none, none, none);
    }
  }

  @Override
  public Domain domain() {
    return domain;
  }

  @Override
  public Listener listen(InetSocketAddress address) {
    return listen(address, List.of(this));
  }

  @Override
  public Listener listen(InetSocketAddress address, List<Endpoint> owners) {
    if (owners.isEmpty()) {
      throw new IllegalArgumentException("give at least one endpoint to deal the channels to");
    }
    List<EndpointHandle> handles = owners.stream().map(EndpointHandle::of).toList();
    handles.forEach(owner -> owner.loop.run(owner::use));
    return loop.call(() -> newListener(address, handles));
  }

  @Override
  public Listener listen(
      InetSocketAddress address,
      Consumer<? super ConnectRequest> requests,
      @Nullable BiConsumer<? super SocketChannel, ? super ByteBuffer> otherClients) {
    Objects.requireNonNull(requests, "requests");
    return loop.call(
        () -> {
          ListenerHandle listener = newListener(address, List.of());
          listener.handOut(
              request -> requests.accept(new RequestHandle(request, EndpointHandle::asOwner)),
              otherClients);
          return listener;
        });
  }

  @Override
  public Channel connect(String host, int port) throws InterruptedException {
    return connect(InetSocketAddress.createUnresolved(host.strip(), port));
  }

  @Override
  public Channel connect(InetSocketAddress peer) throws InterruptedException {
    return ConnectCalls.connect(loop, dialing(peer, null));
  }

  @Override
  public CompletableFuture<Channel> connectAsync(String host, int port) {
    return connectAsync(InetSocketAddress.createUnresolved(host.strip(), port), null);
  }

  @Override
  public CompletableFuture<Channel> connectAsync(
      InetSocketAddress peer, @Nullable InetSocketAddress local) {
    return ConnectCalls.connectAsync(newCompletionOrder(), dialing(peer, local));
  }

  @Override
  public List<PathStep> check(InetSocketAddress peer) throws InterruptedException {
    loop.run(this::requireOpen);
    return PathCheck.run(this, peer);
  }

  @Override
  public SharedReceiveContext createSharedReceiveContext(ArrivalQueue arrivals) {
    if (!(arrivals instanceof ArrivalQueueHandle queue) || queue.loop != loop) {
      throw new IllegalArgumentException("the arrival queue is not from this endpoint's domain");
    }
    return loop.call(
        () -> {
          requireUnbound();
          SharedContext context =
              new SharedContext(queue, minMultiReceive, options.earlyMessages());
          shared = context;
          return context;
        });
  }

  @Override
  public void bind(SharedReceiveContext context) {
    if (!(context instanceof SharedContext own) || own.loop != loop) {
      throw new IllegalArgumentException(
          "the shared receive context is not from this endpoint's domain");
    }
    loop.run(
        () -> {
          requireUnbound();
          own.requireOpen();
          shared = own;
        });
  }

  @Override
  public int minMultiReceive() {
    return loop.call(() -> minMultiReceive);
  }

  @Override
  public void setMinMultiReceive(int bytes) {
    loop.run(
        () -> {
          minMultiReceive = SharedContext.checkedMinimum(bytes);
          SharedContext context = shared;
          if (context != null) {
            context.setMinMultiReceive(bytes);
          }
        });
  }

  @Override
  public void close() {
    if (ownsDomain) {
      domain.close();
    } else {
      loop.run(() -> closeOwn(null));
    }
  }

  /** Closes what it has opened. With a reason, its channels are aborted. Needs the lock. */
  void closeOwn(@Nullable String reason) {
    long deadline = Deadlines.after(options.timeout());
    closed = true;
    List<ListenerHandle> stopping = List.copyOf(listeners);
    // Their ports stay open for now, as a channel may have to resume to deliver its last messages.
    stopping.forEach(listener -> listener.stopAccepting());
    List<ChannelHandle> open = List.copyOf(channels.values());
    if (reason == null) {
      ChannelHandle.closeAll(open, deadline);
    } else {
      open.forEach(channel -> channel.abort(reason));
    }
    stopping.forEach(ListenerHandle::stop);
    domain.forget(this);
  }

  @Override
  public DomainServices services() {
    return domain.services;
  }

  @Override
  public ChannelOptions options() {
    return options;
  }

  @Override
  public long token() {
    return token;
  }

  @Override
  public boolean takesChannels() {
    SharedContext context = shared;
    return !closed && (context == null || context.isOpen());
  }

  @Override
  public Inbox newInbox(Connection connection, ChannelProtocol protocol, Budget budget) {
    SharedContext context = shared;
    return context == null
        ? new OwnInbox(protocol, budget, connection::failSoon)
        : context.join(connection, protocol);
  }

  @Override
  public Connection.Client adopt(Connection connection) {
    ChannelHandle handle =
        new ChannelHandle(this, connection, newCompletionOrder(), domain.readiness);
    channels.put(connection, handle);
    return handle;
  }

  @Override
  public void forget(Connection ended) {
    channels.remove(ended);
  }

  /** Needs the lock. */
  Stream<Connection> connections() {
    return channels.keySet().stream();
  }

  private static EndpointHandle of(Endpoint endpoint) {
    if (!(endpoint instanceof EndpointHandle handle)) {
      throw new IllegalArgumentException("the endpoint is not from a Domain: " + endpoint);
    }
    return handle;
  }

  private static RequestHandle.Owner asOwner(Endpoint endpoint) {
    EndpointHandle owner = of(endpoint);
    owner.loop.run(owner::use);
    return new RequestHandle.Owner(owner, owner.newCompletionOrder());
  }

  private ListenerHandle newListener(InetSocketAddress address, List<EndpointHandle> owners) {
    use();
    listeners.removeIf(ListenerHandle::isStopped);
    ListenerHandle listener =
        new ListenerHandle(this, address, owners, newCompletionOrder(), domain.readiness);
    listeners.add(listener);
    return listener;
  }

  private Function<Dialer.Result, Dialer> dialing(
      InetSocketAddress peer, @Nullable InetSocketAddress local) {
    Objects.requireNonNull(peer, "peer");
    if (local != null && local.isUnresolved()) {
      throw new IllegalArgumentException(
          "cannot connect from an unknown host; check its name: " + local.getHostString());
    }
    return result -> {
      use();
      return new Dialer(this, peer, local, result);
    };
  }

  private CompletionOrder newCompletionOrder() {
    return new CompletionOrder(domain.callbacks, options.executor().orElse(null));
  }

  private void use() {
    requireOpen();
    used = true;
  }

  private void requireUnbound() {
    requireOpen();
    if (shared != null || used) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE,
          "an endpoint takes one shared receive context, before it listens or connects: create another endpoint");
    }
  }

  private void requireOpen() {
    if (closed) {
      throw new RdmaException(RdmaException.Kind.CLOSED, "the endpoint was closed");
    }
  }
}
