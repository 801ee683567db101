package org.hotverbs.spi;

import java.nio.ByteBuffer;
import java.util.Set;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.urma.Pinning;
import org.hotverbs.rdma.urma.UrmaContext;
import org.hotverbs.rdma.urma.UrmaOptions;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * The control calls behind {@link UrmaContext}, under the rules of {@link ControlPath}, which
 * releases what they make.
 */
@ConsumerType
public interface UrmaControl {
  long openContext(Gid source, UrmaOptions options);

  /** Creates a queue pair that is never connected: see {@link Requests#destination}. */
  long createMessageQueuePair(long context, QueuePairSpec spec);

  /**
   * Imports a peer's message queue pair.
   *
   * @throws IllegalArgumentException if the address, which nobody has checked, is unusable
   */
  long importDestination(long context, QueueAddress peer);

  void unimportDestination(long destination);

  Registration register(long context, ByteBuffer buffer, Set<Access> access, Pinning pinning);

  Registration register(
      long context, long address, long length, Set<Access> access, Pinning pinning);
}
