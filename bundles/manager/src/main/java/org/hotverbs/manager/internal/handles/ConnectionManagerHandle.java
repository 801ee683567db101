package org.hotverbs.manager.internal.handles;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.cm.Connection;
import org.hotverbs.rdma.cm.ConnectionListener;
import org.hotverbs.rdma.cm.ConnectionManager;

/** The application's way to RDMA CM. All state is the context's. */
final class ConnectionManagerHandle implements ConnectionManager {
  private final ContextHandle context;

  ConnectionManagerHandle(ContextHandle context) {
    this.context = context;
  }

  @Override
  public Connection connect(
      QueuePair queuePair,
      InetSocketAddress peer,
      byte[] privateData,
      ConnectOptions options,
      Duration timeout)
      throws InterruptedException {
    Deadline deadline = Deadline.after(timeout);
    requireHost(peer);
    ConnectionHandle.Terms terms =
        ConnectionHandle.Terms.of(context, privateData, MAX_REQUEST_DATA, options);
    ConnectionHandle connection =
        context.create(
            session -> {
              QueuePairHandle own = context.own(queuePair, QueuePairHandle.class, "queue pair");
              own.requireFree();
              return ConnectionHandle.outgoing(
                  context,
                  session.connections().resolve(context.handle, peer, options),
                  peer,
                  own,
                  terms);
            });
    context.binding.connections.drainSoon();
    return connection.awaitEstablished(deadline);
  }

  @Override
  public ConnectionListener listen(InetSocketAddress local, int backlog) {
    if (local.isUnresolved()) {
      throw new IllegalArgumentException("the host name is not resolved: address=" + local);
    }
    if (backlog < 1) {
      throw new IllegalArgumentException("the backlog must be positive: backlog=" + backlog);
    }
    ListenerHandle listener =
        context.create(
            session -> {
              long id = session.connections().listen(context.handle, local, backlog);
              return new ListenerHandle(
                  context, id, session.connections().localAddress(id), backlog);
            });
    context.binding.connections.drainSoon();
    return listener;
  }

  private static void requireHost(InetSocketAddress address) {
    if (address.isUnresolved() || address.getAddress().isAnyLocalAddress()) {
      throw new IllegalArgumentException(
          "RDMA CM needs the IP address of one RDMA port: address=" + address);
    }
  }
}
