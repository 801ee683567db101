package org.hotverbs.manager.internal.handles;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RejectedException;
import org.hotverbs.rdma.cm.Connection;
import org.hotverbs.rdma.cm.ConnectionManager;
import org.hotverbs.rdma.cm.ConnectionRequest;
import org.jspecify.annotations.Nullable;

/**
 * One end of an RDMA CM connection, from the request on. It changes only under the control lock.
 */
final class ConnectionHandle extends IdHandle implements Connection {
  /** What this end tells the peer, checked. */
  record Terms(ByteBuffer privateData, ConnectOptions options) {
    static Terms of(ContextHandle context, byte[] privateData, int limit, ConnectOptions options) {
      if (options.mtu().isPresent()) {
        throw new IllegalArgumentException(
            "RDMA CM takes the MTU from the route; leave it unset: mtu="
                + options.mtu().getAsInt());
      }
      context.checkReadDepth(options);
      return new Terms(ByteBuffer.wrap(copyWithin(privateData, limit)), options);
    }
  }

  private final InetSocketAddress peer;
  private volatile InetSocketAddress local = new InetSocketAddress(0);
  private volatile byte[] peerData = new byte[0];
  private volatile byte @Nullable [] rejection;
  private volatile boolean established;
  private volatile boolean endedByPeer;
  private volatile @Nullable QueuePairHandle queuePair;
  private @Nullable Terms terms;
  // Whether the queue pair has been aimed at the peer, and so cannot be used for another.
  private boolean committed;

  private ConnectionHandle(ContextHandle context, long handle, InetSocketAddress peer) {
    super(context, handle);
    this.peer = peer;
  }

  static ConnectionHandle outgoing(
      ContextHandle context,
      long id,
      InetSocketAddress peer,
      QueuePairHandle queuePair,
      Terms terms) {
    ConnectionHandle connection = new ConnectionHandle(context, id, peer);
    connection.terms = terms;
    connection.claim(queuePair);
    return connection;
  }

  static ConnectionHandle incoming(
      ContextHandle context,
      long id,
      InetSocketAddress local,
      InetSocketAddress peer,
      byte[] privateData) {
    ConnectionHandle connection = new ConnectionHandle(context, id, peer);
    connection.local = local;
    connection.peerData = privateData;
    return connection;
  }

  @Override
  public InetSocketAddress localAddress() {
    return local;
  }

  @Override
  public InetSocketAddress peerAddress() {
    return peer;
  }

  @Override
  public byte[] privateData() {
    return peerData.clone();
  }

  @Override
  public Optional<String> awaitEnd(Duration timeout) throws InterruptedException {
    await(() -> false, Deadline.after(timeout));
    // Whoever ended it may still be flushing the queue pair.
    if (end() != null) {
      close();
    }
    return Optional.ofNullable(end()).map(End::cause);
  }

  @Override
  public boolean isEndedByPeer() {
    return endedByPeer;
  }

  ConnectionRequest asRequest() {
    return new Request();
  }

  Connection awaitEstablished(Deadline deadline) throws InterruptedException {
    End end = null;
    try {
      await(() -> established, deadline);
      end = end();
    } catch (InterruptedException e) {
      close();
      throw e;
    }
    if (established) {
      return this;
    }
    close();
    byte[] rejected = rejection;
    String failed = "cannot connect with " + peer + ": ";
    throw end == null
        ? new RdmaException(RdmaException.Kind.TIMEOUT, failed + "no answer in time")
        : rejected != null
            ? new RejectedException(failed + end.cause(), rejected)
            : new RdmaException(end.kind(), failed + end.cause());
  }

  void resolved() {
    Terms own = Objects.requireNonNull(terms);
    local =
        guard.control(
            session -> {
              session
                  .connections()
                  .request(
                      handle,
                      Objects.requireNonNull(queuePair).handle,
                      own.privateData().array(),
                      own.options());
              return session.connections().localAddress(handle);
            });
  }

  void accepted(byte[] privateData) {
    peerData = privateData;
    QueuePairHandle own = Objects.requireNonNull(queuePair);
    committed = true;
    own.connectBy(
        session ->
            session
                .connections()
                .establish(handle, own.handle, Objects.requireNonNull(terms).options()));
    established();
  }

  void established() {
    established = true;
    changed.raise();
  }

  void rejected(byte[] privateData) {
    rejection = privateData;
    end(RdmaException.Kind.REFUSED, "the peer rejected the connection");
  }

  void disconnected() {
    endedByPeer = true;
    end(RdmaException.Kind.CLOSED, "the peer disconnected");
  }

  /** Disconnects because the queue pair has been stopped, inside its gates. */
  void queuePairStopped(String cause) {
    queuePair = null;
    end(RdmaException.Kind.QUEUE_FAILED, cause);
  }

  @Override
  void releaseDependents(End why) {
    QueuePairHandle own = queuePair;
    queuePair = null;
    if (own != null) {
      own.connection = null;
      if (committed) {
        own.fail("its connection ended: " + why.cause());
      }
    }
  }

  @Override
  Resource describe() {
    return context.resource(Resource.Type.CONNECTION, queuePair, null, null);
  }

  private void claim(QueuePairHandle own) {
    own.connection = this;
    queuePair = own;
  }

  private static byte[] copyWithin(byte[] privateData, int limit) {
    if (privateData.length > limit) {
      throw new IllegalArgumentException(
          "too much private data: length=" + privateData.length + " limit=" + limit);
    }
    return privateData.clone();
  }

  private final class Request implements ConnectionRequest {
    @Override
    public InetSocketAddress peerAddress() {
      return peer;
    }

    @Override
    public byte[] privateData() {
      return peerData.clone();
    }

    @Override
    public Connection accept(
        QueuePair given, byte[] privateData, ConnectOptions options, Duration timeout)
        throws InterruptedException {
      Deadline deadline = Deadline.after(timeout);
      Terms checked = Terms.of(context, privateData, ConnectionManager.MAX_ACCEPT_DATA, options);
      guard.control(
          unused -> {
            requireUnanswered();
            QueuePairHandle own = context.own(given, QueuePairHandle.class, "queue pair");
            own.requireFree();
            claim(own);
            committed = true;
            try {
              own.connectBy(
                  session ->
                      session
                          .connections()
                          .accept(handle, own.handle, checked.privateData().array(), options));
            } catch (RdmaException e) {
              end(e.kind(), e.getMessage());
            }
            return this;
          });
      return awaitEstablished(deadline);
    }

    @Override
    public void reject(byte[] privateData) {
      byte[] data = copyWithin(privateData, ConnectionManager.MAX_REJECT_DATA);
      guard.control(
          session -> {
            requireUnanswered();
            try {
              session.connections().reject(handle, data);
            } finally {
              end(RdmaException.Kind.CLOSED, "it was rejected");
            }
            return this;
          });
    }

    /** Destroying the id of an open request rejects it. */
    @Override
    public void close() {
      guard.controlEvenIfLost(
          session -> {
            if (!committed) {
              end(RdmaException.Kind.CLOSED, "it was rejected");
            }
          });
    }

    private void requireUnanswered() {
      End end = end();
      if (end != null) {
        throw new RdmaException(end.kind(), "the request of " + peer + " is over: " + end.cause());
      }
      if (committed) {
        throw new RdmaException(
            RdmaException.Kind.WRONG_STATE, "the request has been accepted already");
      }
    }
  }
}
