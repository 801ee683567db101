package org.hotverbs.spi;

import java.net.InetSocketAddress;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.cm.ConnectionManager;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * The calls behind {@link ConnectionManager}, under the rules of {@link ControlPath}. None waits
 * for the peer: what follows is reported by {@link #drainEvents}. An id is a listener or one end of
 * a connection, and outlives the session like any other handle.
 *
 * <pre>
 * active:  resolve ─ resolved ─ request ─ accepted ─ establish
 * passive: requested ─ accept ─ established, or requested ─ reject
 * </pre>
 */
@ConsumerType
public interface ConnectionControl {
  long listen(long context, InetSocketAddress local, int backlog);

  /** Starts to look for the way to a peer. */
  long resolve(long context, InetSocketAddress peer, ConnectOptions options);

  /** Asks the peer for a connection, leaving the queue pair as it is. */
  void request(long id, long queuePair, byte[] privateData, ConnectOptions options);

  /** Connects the queue pair to the peer that has accepted, and confirms. */
  void establish(long id, long queuePair, ConnectOptions options);

  /** Connects the queue pair to the peer that has asked, and answers. */
  void accept(long id, long queuePair, byte[] privateData, ConnectOptions options);

  void reject(long id, byte[] privateData);

  /** Frees an id in any state, and lets its peer know. No event for it follows. */
  void destroy(long id);

  InetSocketAddress localAddress(long id);

  InetSocketAddress peerAddress(long id);

  /** As {@link Session#drainEvents}. The sink may call this interface. */
  void drainEvents(ConnectionSink sink, Runnable wakeup);
}
