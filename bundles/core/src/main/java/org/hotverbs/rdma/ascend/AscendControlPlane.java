package org.hotverbs.rdma.ascend;

import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.Set;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Does for an Ascend NPU what rdma_lite cannot: it creates, connects and destroys the real queues,
 * and registers memory. The driver otherwise uses CANN's own control plane, so only an application
 * that makes its queues itself supplies this, as an OSGi service or through {@link ServiceLoader}.
 *
 * <p>Calls for one NPU come one at a time. The objects returned outlive driver swaps, and each is
 * closed once, newest first at the latest when the device is released.
 */
@ConsumerType
public interface AscendControlPlane {
  /** Opens the NPU at a PCI function, or returns nothing if it is not this control plane's. */
  Optional<Npu> open(PciInfo function);

  /** An open NPU. */
  @ConsumerType
  interface Npu extends AutoCloseable {
    NpuLayout layout();

    /** Returns its ports as they are now. It is asked again at each scan. */
    List<PortInfo> ports();

    /** Returns the CANN stream ({@code rtStream_t}) on which send doorbells are rung. */
    long doorbellStream();

    /**
     * Returns the CANN context of that stream, which the driver makes current while it rings. With
     * 0, each thread that posts must have made it current itself.
     */
    default long doorbellContext() {
      return 0;
    }

    /** Creates a queue pair with two completion queues that nothing else uses, all rings zeroed. */
    Queue createQueue(int port, Gid source, int sendDepth, int receiveDepth, int maxSegments);

    /** Registers memory, or throws an {@link RdmaException} if the NPU cannot reach it. */
    Region register(long address, long length, boolean writable, Set<Access> access);

    @Override
    void close();
  }

  /** A queue pair on the NPU. */
  @ConsumerType
  interface Queue extends AutoCloseable {
    QueueLayout layout();

    VerbsEndpoint endpoint();

    void connect(VerbsEndpoint peer, ConnectOptions options, int serviceLevel);

    /** Changes the service level of a connected pair on the NPU. Unless overridden, it refuses. */
    default void setServiceLevel(int level) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "the control plane sets the service level only when it connects: reset the queue pair, and connect it again");
    }

    /**
     * Returns once its doorbells have left the stream, and it will touch no memory and add no
     * completion.
     */
    void halt();

    /**
     * Makes a halted pair unconnected, its send and receive indexes 0. The completion rings carry
     * on.
     */
    void reset();

    @Override
    void close();
  }

  /** Memory that the NPU's NIC can reach. */
  @ConsumerType
  interface Region extends AutoCloseable {
    /** Returns its first byte's address as the NIC knows it. */
    long address();

    int localKey();

    int remoteKey();

    @Override
    void close();
  }
}
