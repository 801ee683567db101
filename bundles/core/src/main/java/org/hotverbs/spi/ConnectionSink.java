package org.hotverbs.spi;

import org.hotverbs.rdma.RdmaException;
import org.osgi.annotation.versioning.ProviderType;

/** Takes events during {@link ConnectionControl#drainEvents}. */
@ProviderType
public interface ConnectionSink {
  void resolved(long id);

  /** Reports a request, with a new id that the manager will destroy. */
  void requested(long listener, long id, byte[] privateData);

  void accepted(long id, byte[] privateData);

  void established(long id);

  /** Reports that the peer's program said no. */
  void rejected(long id, byte[] privateData);

  void disconnected(long id);

  /** Reports any other end of a listener, an attempt or a connection. */
  void ended(long id, RdmaException.Kind kind, String cause);
}
