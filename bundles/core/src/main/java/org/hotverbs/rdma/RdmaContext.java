package org.hotverbs.rdma;

import java.nio.ByteBuffer;
import org.hotverbs.rdma.cm.ConnectionManager;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.urma.UrmaContext;
import org.osgi.annotation.versioning.ProviderType;

/**
 * An open device with one source address: it owns queues and memory, which only work together if
 * they come from the same context. Thread-safe.
 */
@ProviderType
public interface RdmaContext extends AutoCloseable {
  RdmaDevice device();

  /**
   * Creates a completion queue. It can never overflow: a queue is refused if its depth, added to
   * those of the queues that already report here, would exceed {@code capacity}. With {@link
   * ContextOptions.Builder#overcommit}, posts are limited instead.
   */
  CompletionQueue createCompletionQueue(int capacity);

  /** Creates a reliable-connection queue pair with default options that reports to one queue. */
  default QueuePair createQueuePair(CompletionQueue completions) {
    return createQueuePair(QueuePairOptions.builder(completions).build());
  }

  QueuePair createQueuePair(QueuePairOptions options);

  /**
   * Creates a receive queue that many queue pairs draw on. Needs {@link Feature#SHARED_RECEIVE}.
   */
  SharedReceiveQueue createSharedReceiveQueue(
      CompletionQueue completions, int depth, int maxSegments);

  /** Allocates zeroed, page-aligned memory and registers it. */
  MemoryRegion allocate(int length, Access... access);

  /**
   * Registers the bytes between the position and the limit of a direct or mapped buffer, which is
   * then held strongly until the region is closed. A read-only buffer can only be sent from and
   * read by peers. A view of a {@code java.lang.foreign} arena that can be closed is refused.
   */
  MemoryRegion register(ByteBuffer buffer, Access... access);

  /**
   * Registers memory by its address, such as an accelerator's or an arena's. <b>Nothing can be
   * checked:</b> the JVM may crash unless the range is valid until the region has been closed.
   */
  MemoryRegion registerUnsafe(long address, long length, Access... access);

  /**
   * Allocates zeroed memory on the device itself, such as an accelerator's, and registers it. Needs
   * {@link Feature#DEVICE_MEMORY}.
   */
  DeviceMemory allocateOnDevice(long length, Access... access);

  /** Allocates and registers memory once, to be handed out in equal slices. */
  MemoryPool createPool(int sliceLength, int slices, Access... access);

  /** Makes a peer's region usable in writes, reads and atomics. */
  RemoteRegion importRegion(RegionDescriptor descriptor);

  /**
   * Tells the device's library that this process was restored from a checkpoint, so that its old
   * mappings are gone and must never be unmapped. It cannot be undone, and has nothing to do with
   * swapping drivers. Needs {@link Feature#PROCESS_RESTORE}.
   */
  void restoreSnapshot();

  /** Returns the way to connect by IP address and port. Needs {@link Feature#RDMA_CM}. */
  ConnectionManager connectionManager();

  /** Returns what only a URMA device offers. Needs {@link Feature#URMA}. */
  UrmaContext urma();

  /** Closes the context and all that it owns. */
  @Override
  void close();
}
