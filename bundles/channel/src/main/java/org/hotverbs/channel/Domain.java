package org.hotverbs.channel;

import java.nio.ByteBuffer;
import org.hotverbs.channel.internal.Hub;
import org.hotverbs.rdma.Rdma;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The threads, device buffers and one lock that some endpoints share. Thread-safe. Calls on one
 * domain take turns, so give each busy thread a domain of its own.
 */
@ProviderType
public interface Domain extends AutoCloseable {
  /** Opens a domain. It opens a device when a channel first needs it. */
  static Domain open(Rdma rdma) {
    return new Hub(rdma);
  }

  /** Returns the counts of all channels of this process. */
  static ChannelTotals totals() {
    return Hub.totals();
  }

  Endpoint createEndpoint(ChannelOptions options);

  /** Creates a queue for shared receive contexts. While it is full, their messages wait. */
  ArrivalQueue createArrivalQueue(int capacity);

  /** Allocates zeroed memory for reads and shared receives. */
  Memory allocate(int length);

  /** Takes the bytes between the position and the limit of a writable direct buffer. */
  Memory register(ByteBuffer buffer);

  /** Closes all endpoints of this domain, and lets go of the devices. */
  @Override
  void close();
}
