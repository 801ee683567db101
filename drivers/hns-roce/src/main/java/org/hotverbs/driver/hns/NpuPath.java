package org.hotverbs.driver.hns;

import java.util.List;
import java.util.Set;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;

/**
 * One of the two ways to an open NPU: {@link HccpPath} or {@link LitePath}. Its methods have the
 * rules of those in {@link Session}.
 */
interface NpuPath extends Groups.Rings {
  /** The doorbell has three bits for it. */
  int MAX_SERVICE_LEVEL = 7;

  int MAX_COMPLETIONS = 1 << 22;
  int MAX_READ_DEPTH = 128;

  /** HCCP never fills a send ring, and whether the NIC takes a full one is not known. */
  int FREE_SEND_SLOTS = 2;

  Holdings holdings();

  long root();

  Capabilities capabilities();

  List<PortInfo> ports();

  long openContext(int port, Gid source);

  void closeContext(long context);

  long createQueuePair(long context, QueuePairSpec spec);

  int queuePairNumber(long pair);

  VerbsEndpoint endpoint(long pair);

  void connect(long pair, VerbsEndpoint peer, ConnectOptions options, int serviceLevel);

  void halt(long pair);

  void finishHalt(long pair);

  void reset(long pair);

  void destroyQueuePair(long pair);

  /** Registers the memory of a buffer. */
  Registration register(long address, long length, boolean writable, Set<Access> access);

  /** Registers memory that may be the host's or the NPU's. */
  Registration registerUnsafe(long address, long length, Set<Access> access);

  int remoteKey(long region);

  void deregister(long region);

  int postSend(long pair, Requests requests);

  int postReceive(long pair, Requests requests);
}
