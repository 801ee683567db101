package org.hotverbs.driver.hns;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.hotverbs.driver.hns.Records.Context;
import org.hotverbs.driver.hns.Records.Pair;
import org.hotverbs.driver.hns.Records.Root;
import org.hotverbs.driver.hns.Records.Side;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.rdma.ascend.NpuLayout;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.jspecify.annotations.Nullable;

/** An NPU whose queues the application's control plane makes, for rdma_lite to post to and poll. */
final class LitePath implements NpuPath {
  private final Lite lite;
  private final Holdings holdings;
  private final long root;
  private final AscendControlPlane.Npu npu;
  private final NpuLayout layout;
  private final LitePairs pairs;
  private final LitePosts posts;
  private final @Nullable CallSite pollWithDetails;

  private LitePath(Lite lite, Holdings holdings, long root) {
    this.lite = lite;
    this.holdings = holdings;
    this.root = root;
    npu = holdings.kept(Raw.getLong(root + Root.NPU_TICKET), AscendControlPlane.Npu.class);
    layout = Layouts.check(npu.layout());
    pairs = new LitePairs(lite, holdings, layout);
    CannContext context = new CannContext(lite.runtime, npu.doorbellContext());
    posts =
        new LitePosts(lite, new Doorbell(lite.runtime, context, Raw.getLong(root + Root.STREAM)));
    pollWithDetails = lite.has("poll_cq_v2") ? lite.function("poll_cq_v2") : null;
  }

  /** Takes over an NPU, which is closed if that fails. */
  static LitePath open(Lite lite, AscendControlPlane.Npu npu) {
    Holdings holdings = Holdings.create();
    try {
      long ticket = holdings.keep(npu);
      long root = holdings.allocate(Root.BYTES);
      Raw.putLong(root + Root.NPU_TICKET, ticket);
      Raw.putLong(root + Root.STREAM, npu.doorbellStream());
      Raw.putLong(root + Root.LIBRARY, lite.address("post_send"));
      return new LitePath(lite, holdings, root);
    } catch (RuntimeException e) {
      holdings.close();
      throw e;
    }
  }

  static LitePath adopt(Lite lite, Holdings holdings, long root) {
    if (Raw.getLong(root + Root.LIBRARY) != lite.address("post_send")) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the queues belong to another copy of rdma_lite than "
              + Installation.LITE_SETTING
              + " names now");
    }
    return new LitePath(lite, holdings, root);
  }

  @Override
  public Holdings holdings() {
    return holdings;
  }

  @Override
  public long root() {
    return root;
  }

  @Override
  public Capabilities capabilities() {
    Set<Feature> features =
        EnumSet.of(
            Feature.WRITE, Feature.READ, Feature.NOTIFY_AND_REDUCE, Feature.LIVE_SERVICE_LEVEL);
    if (lite.has("post_recv") && pollWithDetails != null) {
      Collections.addAll(features, Feature.SEND, Feature.IMMEDIATE);
    }
    if (lite.has("restore_snapshot")) {
      features.add(Feature.PROCESS_RESTORE);
    }
    // No inline data: the library accepts the flag and posts a broken request.
    return new Capabilities(
        lite.apiVersion(),
        features,
        layout.maxQueueDepth(),
        MAX_COMPLETIONS,
        Math.min(Layouts.MAX_SEGMENTS, layout.maxSegments()),
        0,
        Integer.MAX_VALUE,
        MAX_READ_DEPTH);
  }

  @Override
  public List<PortInfo> ports() {
    return npu.ports();
  }

  @Override
  public long openContext(int port, Gid source) {
    long opened;
    try (Scratch limits = new Scratch(Abi.DevCapInfo.BYTES)) {
      long at = limits.address();
      Raw.putInt(at + Abi.DevCapInfo.NUM_QPS, layout.queuePairs());
      Raw.putInt(at + Abi.DevCapInfo.PORT_NUM, layout.ports());
      Raw.putInt(at + Abi.DevCapInfo.QP_TABLE_SHIFT, layout.tableShift());
      Raw.putInt(at + Abi.DevCapInfo.QP_TABLE_MASK, layout.tableMask());
      Raw.putInt(at + Abi.DevCapInfo.MAX_QP_WR, layout.maxQueueDepth());
      Raw.putInt(at + Abi.DevCapInfo.MAX_SGE, layout.maxSegments());
      Raw.putInt(at + Abi.DevCapInfo.PAGE_SIZE, layout.pageBytes());
      opened =
          holdings.hold(
              lite.freeContext,
              LitePairs.created("alloc_context", lite.allocContext.call(layout.physicalId(), at)));
    }
    long context = holdings.allocate(Context.BYTES);
    Raw.putLong(context + Context.LITE, opened);
    Raw.putLong(context + Context.GID_PREFIX, source.address().prefix());
    Raw.putLong(context + Context.GID_INTERFACE, source.address().interfaceId());
    Raw.putInt(context + Context.PORT, port);
    return context;
  }

  @Override
  public void closeContext(long context) {
    holdings.release(lite.freeContext, Raw.getLong(context + Context.LITE));
    holdings.free(context);
  }

  void processRestored(long context) {
    LitePairs.check(
        "restore_snapshot",
        lite.function("restore_snapshot").call(Raw.getLong(context + Context.LITE)));
  }

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    int port = Raw.getInt(context + Context.PORT);
    GidAddress address =
        new GidAddress(
            Raw.getLong(context + Context.GID_PREFIX),
            Raw.getLong(context + Context.GID_INTERFACE));
    Gid source =
        npu.ports().stream()
            .filter(candidate -> candidate.number() == port)
            .flatMap(found -> found.gids().stream())
            .filter(gid -> gid.address().equals(address))
            .min(Gid.PREFERENCE)
            .orElseThrow(
                () ->
                    new RdmaException(
                        RdmaException.Kind.UNAVAILABLE,
                        "the NPU no longer has the address " + address + ": open a new context"));
    int sendDepth = Math.min(spec.sendDepth() + FREE_SEND_SLOTS, layout.maxQueueDepth());
    return pairs.attach(
        context,
        npu.createQueue(port, source, sendDepth, spec.receiveDepth(), spec.maxSegments()),
        spec);
  }

  @Override
  public int queuePairNumber(long pair) {
    return Raw.getInt(pair + Pair.NUMBER);
  }

  @Override
  public VerbsEndpoint endpoint(long pair) {
    return pairs.queueOf(pair).endpoint();
  }

  @Override
  public void connect(long pair, VerbsEndpoint peer, ConnectOptions options, int serviceLevel) {
    pairs.setServiceLevel(pair, serviceLevel);
    pairs.queueOf(pair).connect(peer, options, serviceLevel);
  }

  /** The level stands both in the NPU's queue pair and in each doorbell, and they must agree. */
  void setServiceLevel(long pair, int level) {
    pairs.queueOf(pair).setServiceLevel(level);
    pairs.setServiceLevel(pair, level);
  }

  @Override
  public void halt(long pair) {
    pairs.queueOf(pair).halt();
  }

  @Override
  public void finishHalt(long pair) {}

  @Override
  public void reset(long pair) {
    pairs.reset(pair);
  }

  @Override
  public void destroyQueuePair(long pair) {
    pairs.destroy(pair);
  }

  @Override
  public Registration register(long address, long length, boolean writable, Set<Access> access) {
    AscendControlPlane.Region region = npu.register(address, length, writable, access);
    return new Registration(holdings.keep(region), region.address(), region.localKey());
  }

  @Override
  public Registration registerUnsafe(long address, long length, Set<Access> access) {
    return register(address, length, true, access);
  }

  @Override
  public int remoteKey(long region) {
    return holdings.kept(region, AscendControlPlane.Region.class).remoteKey();
  }

  @Override
  public void deregister(long region) {
    holdings.discard(region);
  }

  @Override
  public int postSend(long pair, Requests requests) {
    return posts.send(pair, requests);
  }

  @Override
  public int postReceive(long pair, Requests requests) {
    return posts.receive(pair, requests);
  }

  @Override
  public int pollRing(long side, long buffer, CompletionSink sink, int max, boolean detailed) {
    // Only the second version tells a receive's length.
    CallSite withDetails =
        detailed && Raw.getInt(side + Side.RECEIVES) != 0 ? pollWithDetails : null;
    CallSite poll = withDetails != null ? withDetails : lite.pollCq;
    int count = (int) poll.call(Raw.getLong(side + Side.CQ), max, buffer);
    if (count < 0) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the NPU put another queue pair's completion into the ring of queue pair "
              + Raw.getInt(side + Side.QUEUE_NUMBER)
              + "; reset it: result="
              + count);
    }
    int stride = withDetails != null ? Abi.WcV2.BYTES : Abi.Wc.BYTES;
    for (long i = 0; i < count; i++) {
      Groups.report(side, buffer + i * stride, withDetails != null, sink);
    }
    return count;
  }
}
