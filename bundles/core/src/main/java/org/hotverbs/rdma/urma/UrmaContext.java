package org.hotverbs.rdma.urma;

import java.nio.ByteBuffer;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.device.Feature;
import org.osgi.annotation.versioning.ProviderType;

/**
 * URMA's additions to a context, from {@link RdmaContext#urma()}. What they make belongs to that
 * context, and survives swaps. Thread-safe.
 */
@ProviderType
public interface UrmaContext {
  /**
   * Creates a queue pair in reliable-message mode. It counts as connected from the start, receives
   * from all who have its address, and needs a {@link Destination} in every request, reads, writes
   * and atomics too. A request that fails, fails it for all destinations. Needs {@link
   * Feature#RELIABLE_MESSAGE}.
   */
  QueuePair createMessageQueuePair(QueuePairOptions options);

  /** Makes the address of a peer's message queue pair usable in requests. */
  Destination importDestination(QueueAddress peer);

  /** As {@link RdmaContext#register}, with a choice of pinning. */
  MemoryRegion register(ByteBuffer buffer, Pinning pinning, Access... access);

  /** As {@link RdmaContext#registerUnsafe}, with a choice of pinning. */
  MemoryRegion registerUnsafe(long address, long length, Pinning pinning, Access... access);
}
