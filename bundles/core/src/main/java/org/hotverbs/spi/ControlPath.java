package org.hotverbs.spi;

import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.Set;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Gid;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Creates, connects and destroys. The manager has checked every argument against the device's
 * {@link Capabilities}, passes only live handles, and destroys children before their parents. It
 * runs no data-path call on an object that a call here changes, nor on its completion queues.
 */
@ConsumerType
public interface ControlPath {
  /**
   * Opens a context. The source's index is only a hint: find its address anew for each connection.
   */
  long openContext(int port, Gid source);

  /**
   * Opens a context in the InfiniBand partition with this P_Key, whose membership bit is ignored.
   * Unless overridden, it refuses all but the default partition.
   */
  default long openContext(int port, Gid source, int partitionKey) {
    if ((partitionKey & 0x7fff) != 0x7fff) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "the driver serves only the default partition; leave the key unset: partitionKey=0x"
              + Integer.toHexString(partitionKey));
    }
    return openContext(port, source);
  }

  void closeContext(long context);

  /** Creates a completion queue. The manager never lets more than its capacity be outstanding. */
  long createCompletionQueue(long context, int capacity);

  void destroyCompletionQueue(long queue);

  /** Creates a shared receive queue, if the device has {@link Feature#SHARED_RECEIVE}. */
  default long createSharedReceiveQueue(
      long context, long completionQueue, int depth, int maxSegments) {
    throw undeclared(Feature.SHARED_RECEIVE);
  }

  default void destroySharedReceiveQueue(long queue) {
    throw undeclared(Feature.SHARED_RECEIVE);
  }

  /** Creates a queue pair that takes receives at once. */
  long createQueuePair(long context, QueuePairSpec spec);

  /** Returns a positive number that no other live queue pair of the device has. */
  int queuePairNumber(long queuePair);

  /** Returns the address, which stays the same until a reset. */
  QueueAddress address(long queuePair);

  /** Names what carries a queue pair's packets now, for a device that has more than one wire. */
  default Optional<String> wire(long queuePair) {
    return Optional.empty();
  }

  /**
   * Connects an unconnected queue pair.
   *
   * @param serviceLevel that of the options, or if they have none, that of the queue pair
   * @throws IllegalArgumentException if the peer's address, which nobody has checked, is unusable
   */
  void connect(long queuePair, QueueAddress peer, ConnectOptions options, int serviceLevel);

  /** Changes a connected queue pair, if the device has {@link Feature#LIVE_SERVICE_LEVEL}. */
  default void setServiceLevel(long queuePair, int level) {
    throw undeclared(Feature.LIVE_SERVICE_LEVEL);
  }

  /**
   * Stops a queue pair in any state, so that the device no longer touches its requests' memory. It
   * need not flush them: the manager does. A shared receive that it had begun to fill must
   * complete.
   */
  void halt(long queuePair);

  /**
   * Follows {@link #halt} once the completion queues have been drained, for a device that would
   * otherwise go on flushing into them. Returns true to have them drained once more.
   */
  default boolean finishHalt(long queuePair) {
    return false;
  }

  /** Makes a halted queue pair empty and unconnected, with the same number. */
  void reset(long queuePair);

  /** Destroys a halted queue pair, whose completion queues have been drained. */
  void destroyQueuePair(long queuePair);

  /** Registers all of a direct buffer, which the manager keeps alive. It may be read-only. */
  Registration register(long context, ByteBuffer buffer, Set<Access> access);

  /** Registers writable memory that the application vouches for. */
  Registration register(long context, long address, long length, Set<Access> access);

  /**
   * Allocates zeroed memory on a device that has {@link Feature#DEVICE_MEMORY}, and registers it.
   * {@link #deregister} frees it.
   */
  default Registration allocateOnDevice(long context, long length, Set<Access> access) {
    throw undeclared(Feature.DEVICE_MEMORY);
  }

  /** Copies what remains in any kind of buffer, at most 1 MiB, into such memory. */
  default void copyToDevice(ByteBuffer source, long address) {
    throw undeclared(Feature.DEVICE_MEMORY);
  }

  /** The reverse of {@link #copyToDevice}. */
  default void copyFromDevice(long address, ByteBuffer target) {
    throw undeclared(Feature.DEVICE_MEMORY);
  }

  /** Returns what a peer needs to reach a part of a region. */
  RegionDescriptor describeRegion(Registration region, long offset, long length);

  /** Deregisters a region, which the device must never touch again, though requests may name it. */
  void deregister(long region);

  /**
   * Imports a peer's region.
   *
   * @throws IllegalArgumentException if the descriptor, which nobody has checked, is unusable
   */
  Registration importRegion(long context, RegionDescriptor descriptor);

  void unimportRegion(long region);

  /** Serves {@link RdmaContext#restoreSnapshot()}. A swap never calls it. */
  default void processRestored(long context) {
    throw undeclared(Feature.PROCESS_RESTORE);
  }

  /** Returns the calls of a device that has {@link Feature#RDMA_CM}. */
  default ConnectionControl connections() {
    throw undeclared(Feature.RDMA_CM);
  }

  /** Returns the calls of a device that has {@link Feature#URMA}. */
  default UrmaControl urma() {
    throw undeclared(Feature.URMA);
  }

  private static RdmaException undeclared(Feature feature) {
    return new RdmaException(
        RdmaException.Kind.UNSUPPORTED, "the driver does not implement " + feature);
  }
}
