package org.hotverbs.channel.internal;

import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.hotverbs.channel.ArrivalQueue;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelOptions;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Endpoint;
import org.hotverbs.channel.Listener;
import org.hotverbs.channel.SharedReceiveContext;
import org.hotverbs.channel.internal.wire.Terms;
import org.hotverbs.rdma.RdmaException;
import org.jspecify.annotations.Nullable;

/** An endpoint: its options, its shared receive context, and what it has opened. */
final class EndpointHandle implements Endpoint {
  final Hub hub;
  final ChannelOptions options;
  final Terms terms;

  private final boolean ownsDomain;
  private final Set<Acceptor> acceptors = new LinkedHashSet<>();
  private @Nullable SharedContext shared;
  private int minMultiReceive;
  private boolean used;
  private boolean closed;

  EndpointHandle(Hub hub, ChannelOptions options, boolean ownsDomain) {
    this.hub = hub;
    this.options = options;
    this.ownsDomain = ownsDomain;
    terms =
        new Terms(
            options.creditBytes(), options.maxMessageBytes(), (int) options.timeout().toMillis());
    minMultiReceive = options.minMultiReceive();
  }

  @Override
  public Domain domain() {
    return hub;
  }

  @Override
  public Listener listen(InetSocketAddress address) {
    return hub.get(
        () -> {
          requireOpen();
          Acceptor acceptor = new Acceptor(this, address);
          used = true;
          acceptors.add(acceptor);
          acceptor.start();
          return acceptor;
        });
  }

  @Override
  public Channel connect(String host, int port) throws InterruptedException {
    Dialer dialer = dial(host, port);
    try {
      return dialer.result.get();
    } catch (InterruptedException e) {
      dialer.connection.handle.abort("the caller was interrupted");
      throw e;
    } catch (ExecutionException e) {
      RdmaException cause = (RdmaException) Objects.requireNonNull(e.getCause());
      throw new RdmaException(cause.kind(), cause.getMessage(), e);
    }
  }

  @Override
  public CompletableFuture<Channel> connectAsync(String host, int port) {
    return dial(host, port).result;
  }

  private Dialer dial(String host, int port) {
    InetSocketAddress address = InetSocketAddress.createUnresolved(host.strip(), port);
    return hub.get(
        () -> {
          requireOpen();
          used = true;
          Dialer dialer = new Dialer(this, address);
          dialer.needsLink(true);
          return dialer;
        });
  }

  @Override
  public SharedReceiveContext createSharedReceiveContext(ArrivalQueue arrivals) {
    if (!(arrivals instanceof Reports reports) || reports.hub != hub) {
      throw new IllegalArgumentException("the arrival queue is not from this endpoint's domain");
    }
    return hub.get(
        () -> {
          requireUnbound();
          SharedContext context =
              new SharedContext(reports, minMultiReceive, options.earlyMessages());
          reports.add(context);
          shared = context;
          return context;
        });
  }

  @Override
  public void bind(SharedReceiveContext context) {
    if (!(context instanceof SharedContext own) || own.hub != hub) {
      throw new IllegalArgumentException(
          "the shared receive context is not from this endpoint's domain");
    }
    hub.locked(
        () -> {
          requireUnbound();
          own.requireOpen();
          shared = own;
        });
  }

  @Override
  public int minMultiReceive() {
    return hub.get(() -> minMultiReceive);
  }

  @Override
  public void setMinMultiReceive(int bytes) {
    hub.locked(
        () -> {
          minMultiReceive = SharedContext.checkedMinimum(bytes);
          if (shared != null) {
            shared.setMinMultiReceive(bytes);
          }
        });
  }

  @Override
  public void close() {
    if (ownsDomain) {
      hub.close();
    } else {
      closeOwn();
    }
  }

  void closeOwn() {
    long deadline = Nanos.after(options.timeout());
    List<Acceptor> stopping =
        hub.get(
            () -> {
              closed = true;
              List<Acceptor> all = List.copyOf(acceptors);
              all.forEach(Acceptor::close);
              for (Connection connection : hub.connections()) {
                RdmaException doubt =
                    connection.endpoint == this ? connection.handle.closeBy(deadline) : null;
                if (doubt != null) {
                  Hub.LOG.log(
                      Level.WARNING,
                      "closing the channel to {0}: {1}",
                      connection.peer,
                      doubt.getMessage());
                }
              }
              hub.forget(this);
              return all;
            });
    stopping.forEach(Acceptor::awaitStop);
  }

  boolean canReceive() {
    return shared == null || shared.isOpen();
  }

  Inbox newInbox(Connection connection) {
    return shared == null ? new OwnInbox(connection) : shared.join(connection);
  }

  void forget(Acceptor acceptor) {
    acceptors.remove(acceptor);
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
