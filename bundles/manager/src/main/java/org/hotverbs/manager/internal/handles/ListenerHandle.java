package org.hotverbs.manager.internal.handles;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.cm.ConnectionListener;
import org.hotverbs.rdma.cm.ConnectionRequest;

/** The application's listener. */
final class ListenerHandle extends IdHandle implements ConnectionListener {
  private final InetSocketAddress address;
  private final BlockingQueue<ConnectionHandle> waiting;

  ListenerHandle(ContextHandle context, long handle, InetSocketAddress address, int backlog) {
    super(context, handle);
    this.address = address;
    this.waiting = new LinkedBlockingQueue<>(backlog);
  }

  @Override
  public InetSocketAddress address() {
    return address;
  }

  @Override
  public Optional<ConnectionRequest> next(Duration timeout) throws InterruptedException {
    Deadline deadline = Deadline.after(timeout);
    while (await(() -> !waiting.isEmpty(), deadline)) {
      End end = end();
      if (end != null) {
        throw new RdmaException(
            end.kind(), "no longer listening at " + address + ": " + end.cause());
      }
      ConnectionHandle request = waiting.poll();
      if (request != null && request.end() == null) {
        return Optional.of(request.asRequest());
      }
    }
    return Optional.empty();
  }

  void requested(long id, byte[] privateData) {
    ConnectionHandle request =
        context.create(
            session ->
                ConnectionHandle.incoming(
                    context,
                    id,
                    session.connections().localAddress(id),
                    session.connections().peerAddress(id),
                    privateData));
    waiting.removeIf(older -> older.end() != null);
    if (waiting.offer(request)) {
      changed.raise();
    } else {
      request.asRequest().close();
    }
  }

  @Override
  void releaseDependents(End why) {
    for (ConnectionHandle request = waiting.poll(); request != null; request = waiting.poll()) {
      request.asRequest().close();
    }
  }

  @Override
  Resource describe() {
    return context.resource(Resource.Type.LISTENER, null, null, waiting.size());
  }
}
