package org.hotverbs.driver.hns;

import java.util.List;
import java.util.Set;
import org.hotverbs.driver.hns.HccpRecords.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;

/** An NPU whose queues HCCP makes and owns, so that posts and polls go through it too. */
final class HccpPath implements NpuPath {
  final HccpRegions regions;
  final NpuMemory npuMemory;
  private final Cann cann;
  private final Holdings holdings;
  private final long root;
  private final HccpPairs pairs;
  private final HccpQueues queues;

  private HccpPath(Cann cann, Holdings holdings, long root) {
    this.cann = cann;
    this.holdings = holdings;
    this.root = root;
    CannContext context = new CannContext(cann.runtime(), Raw.getLong(root + Root.CONTEXT));
    npuMemory = new NpuMemory(cann.acl(), context, holdings);
    regions =
        new HccpRegions(
            cann, holdings, root, new HostMappings(cann.hal(), holdings, root), npuMemory);
    pairs = new HccpPairs(cann, context, holdings, root);
    queues =
        new HccpQueues(
            cann.ra(),
            new Doorbell(cann.runtime(), context, Raw.getLong(root + Root.STREAM)),
            root);
  }

  static HccpPath open(Cann cann, PciInfo function, int mtu) {
    Holdings holdings = Holdings.create();
    try {
      long root = HccpStartUp.run(cann, holdings, function);
      Raw.putInt(root + Root.MTU, mtu);
      HccpPath path = new HccpPath(cann, holdings, root);
      Registration spare = path.regions.allocate(1, Set.of());
      Raw.putLong(root + Root.SPARE_BYTE, spare.address());
      Raw.putInt(root + Root.SPARE_BYTE_KEY, (int) spare.key());
      return path;
    } catch (RuntimeException | Error e) {
      holdings.close();
      throw e;
    }
  }

  static HccpPath adopt(Cann cann, Holdings holdings, long root) {
    if (Raw.getLong(root + Root.LIBRARY) != cann.identity()) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the queues belong to another copy of libra than "
              + Installation.CANN_SETTING
              + " names now");
    }
    return new HccpPath(cann, holdings, root);
  }

  boolean isUnused() {
    return Raw.getInt(root + Root.OPEN_CONTEXTS) == 0;
  }

  @Override
  public Holdings holdings() {
    return holdings;
  }

  @Override
  public long root() {
    return root;
  }

  /** HCCP gives a receive one segment, and inline data would make a broken request. */
  @Override
  public Capabilities capabilities() {
    return new Capabilities(
        cann.liteVersion(),
        Set.of(
            Feature.SEND,
            Feature.WRITE,
            Feature.READ,
            Feature.IMMEDIATE,
            Feature.NOTIFY_AND_REDUCE,
            Feature.DEVICE_MEMORY,
            Feature.FIXED_MTU_AND_RNR_RETRIES),
        HccpPairs.MAX_SLOTS - FREE_SEND_SLOTS,
        MAX_COMPLETIONS,
        1,
        0,
        Integer.MAX_VALUE,
        MAX_READ_DEPTH);
  }

  @Override
  public List<PortInfo> ports() {
    try (Scratch status = new Scratch(Integer.BYTES)) {
      cann.control("RaRdevGetPortStatus", Raw.getLong(root + Root.RDEV), status.address(), 0);
      boolean active = Raw.getInt(status.address()) == HccpAbi.PORT_ACTIVE;
      GidAddress address = GidAddress.fromBytes(Raw.getBytes(root + Root.GID, GidAddress.BYTES));
      return List.of(
          new PortInfo(
              1,
              active ? PortInfo.State.ACTIVE : PortInfo.State.DOWN,
              null,
              "Ethernet",
              null,
              null,
              Raw.getInt(root + Root.MTU),
              List.of(new Gid(0, address, Gid.ROCE_V2, null))));
    }
  }

  /** HCCP has one protection domain for the NIC, so a context is nothing to it. */
  @Override
  public long openContext(int port, Gid source) {
    Raw.putInt(root + Root.OPEN_CONTEXTS, Raw.getInt(root + Root.OPEN_CONTEXTS) + 1);
    return root;
  }

  @Override
  public void closeContext(long context) {
    Raw.putInt(root + Root.OPEN_CONTEXTS, Raw.getInt(root + Root.OPEN_CONTEXTS) - 1);
  }

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    return pairs.create(spec);
  }

  @Override
  public int queuePairNumber(long pair) {
    return HccpPairs.number(pair);
  }

  @Override
  public VerbsEndpoint endpoint(long pair) {
    return pairs.endpoint(pair);
  }

  @Override
  public void connect(long pair, VerbsEndpoint peer, ConnectOptions options, int serviceLevel) {
    pairs.connect(pair, peer, options, serviceLevel);
  }

  @Override
  public void halt(long pair) {
    pairs.awaitDoorbells(pair);
  }

  /** Stopping a pair throws its completions away, so it waits until the manager has taken them. */
  @Override
  public void finishHalt(long pair) {
    pairs.stop(pair);
  }

  @Override
  public void reset(long pair) {
    pairs.renew(pair);
  }

  @Override
  public void destroyQueuePair(long pair) {
    pairs.destroy(pair);
  }

  @Override
  public Registration register(long address, long length, boolean writable, Set<Access> access) {
    return regions.registerHost(address, length, writable, access);
  }

  @Override
  public Registration registerUnsafe(long address, long length, Set<Access> access) {
    return regions.registerEither(address, length, access);
  }

  @Override
  public int remoteKey(long region) {
    return Raw.getInt(region + HccpRecords.Region.REMOTE_KEY);
  }

  @Override
  public void deregister(long region) {
    regions.deregister(region);
  }

  @Override
  public int postSend(long pair, Requests requests) {
    return queues.send(Raw.getLong(pair + HccpRecords.Pair.SENDER), requests);
  }

  @Override
  public int postReceive(long pair, Requests requests) {
    return queues.receive(Raw.getLong(pair + HccpRecords.Pair.RECEIVER), requests);
  }

  @Override
  public int pollRing(long side, long buffer, CompletionSink sink, int max, boolean detailed) {
    return queues.poll(side, buffer, sink, max);
  }
}
