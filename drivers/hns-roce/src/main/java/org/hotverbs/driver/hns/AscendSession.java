package org.hotverbs.driver.hns;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.hotverbs.driver.hns.Records.Context;
import org.hotverbs.driver.hns.Records.Pair;
import org.hotverbs.driver.hns.Records.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.rdma.ascend.NpuLayout;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.jspecify.annotations.Nullable;

/** Serves one NPU: the control plane makes its queues, and rdma_lite posts to and polls them. */
final class AscendSession implements Session {
  // The doorbell has three bits for it.
  private static final int MAX_SERVICE_LEVEL = 7;
  private static final int MAX_COMPLETIONS = 1 << 22;
  private static final int MAX_READ_DEPTH = 128;
  private static final int SNAPSHOT_BYTES = 2 * Long.BYTES;

  private record State(
      Holdings holdings, long root, AscendControlPlane.Npu npu, NpuLayout layout, Pairs pairs) {}

  private final DeviceInfo device;
  private final Lite lite;
  private final long library;
  private final Supplier<List<AscendControlPlane>> controlPlanes;
  private final Posts posts;
  private final Groups groups;
  private @Nullable State state;
  private long stream;

  AscendSession(DeviceInfo device, Lite lite, Supplier<List<AscendControlPlane>> controlPlanes) {
    this.device = device;
    this.lite = lite;
    this.library = lite.address("post_send");
    this.controlPlanes = controlPlanes;
    this.posts = new Posts(lite);
    this.groups = new Groups(lite);
  }

  @Override
  public void open() {
    AscendControlPlane.Npu npu =
        controlPlanes.get().stream()
            .map(plane -> plane.open(Objects.requireNonNull(device.pci())))
            .flatMap(Optional::stream)
            .findFirst()
            .orElseThrow(
                () ->
                    new RdmaException(
                        RdmaException.Kind.UNAVAILABLE,
                        "rdma_lite only attaches to queues made elsewhere, and no control plane serves this NPU: the application must register an "
                            + AscendControlPlane.class.getName()));
    Holdings holdings = Holdings.create();
    try {
      long ticket = holdings.keep(npu);
      long root = holdings.allocate(Root.BYTES);
      Raw.putLong(root + Root.NPU_TICKET, ticket);
      Raw.putLong(root + Root.STREAM, npu.doorbellStream());
      Raw.putLong(root + Root.LIBRARY, library);
      adopt(holdings, root);
    } catch (RuntimeException e) {
      holdings.close();
      throw e;
    }
  }

  @Override
  public void restore(Snapshot snapshot) {
    ByteBuffer payload = snapshot.payload(Records.SNAPSHOT_FORMAT, Records.SNAPSHOT_VERSION);
    if (payload.remaining() != SNAPSHOT_BYTES) {
      throw new RdmaException(
          RdmaException.Kind.FAILED, "the snapshot is damaged: length=" + payload.remaining());
    }
    Holdings holdings = Holdings.find(payload.getLong());
    long root = payload.getLong();
    if (!holdings.isAllocated(root) || Raw.getLong(root + Root.LIBRARY) != library) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the queues belong to another copy of rdma_lite than "
              + Lite.LIBRARY_SETTING
              + " names now");
    }
    if (state == null || state.root() != root) {
      adopt(holdings, root);
    }
  }

  private void adopt(Holdings holdings, long root) {
    AscendControlPlane.Npu npu =
        holdings.kept(Raw.getLong(root + Root.NPU_TICKET), AscendControlPlane.Npu.class);
    NpuLayout layout = Layouts.check(npu.layout());
    state = new State(holdings, root, npu, layout, new Pairs(lite, holdings, layout));
    stream = Raw.getLong(root + Root.STREAM);
  }

  private State state() {
    return Objects.requireNonNull(state, "the session is not open");
  }

  @Override
  public Snapshot snapshot() {
    return new Snapshot(
        Records.SNAPSHOT_FORMAT,
        Records.SNAPSHOT_VERSION,
        ByteBuffer.allocate(SNAPSHOT_BYTES)
            .putLong(state().holdings().id())
            .putLong(state().root())
            .array());
  }

  // The session has no thread of its own: the NPU works on while it is paused.
  @Override
  public void resume() {}

  @Override
  public void pause() {}

  @Override
  public void detach() {}

  @Override
  public AutoCloseable resources() {
    return state().holdings();
  }

  @Override
  public Capabilities capabilities() {
    Set<Feature> features =
        EnumSet.of(
            Feature.WRITE, Feature.READ, Feature.NOTIFY_AND_REDUCE, Feature.LIVE_SERVICE_LEVEL);
    if (lite.has("post_recv") && lite.has("poll_cq_v2")) {
      Collections.addAll(features, Feature.SEND, Feature.IMMEDIATE);
    }
    if (lite.has("restore_snapshot")) {
      features.add(Feature.PROCESS_RESTORE);
    }
    NpuLayout npu = state().layout();
    // No inline data: the library accepts the flag and posts a broken request.
    return new Capabilities(
        lite.apiVersion(),
        features,
        npu.maxQueueDepth(),
        MAX_COMPLETIONS,
        Math.min(Layouts.MAX_SEGMENTS, npu.maxSegments()),
        0,
        Integer.MAX_VALUE,
        MAX_READ_DEPTH);
  }

  @Override
  public DeviceInfo describe(DeviceInfo discovered) {
    return discovered.toBuilder().ports(state().npu().ports()).build();
  }

  /** Rdma_lite has no events; port changes are found by {@link #describe} at each scan. */
  @Override
  public void drainEvents(EventSink sink, Runnable wakeup) {}

  @Override
  public long openContext(int port, Gid source) {
    NpuLayout npu = state().layout();
    long opened;
    try (Scratch limits = new Scratch(Abi.DevCapInfo.BYTES)) {
      long at = limits.address();
      Raw.putInt(at + Abi.DevCapInfo.NUM_QPS, npu.queuePairs());
      Raw.putInt(at + Abi.DevCapInfo.PORT_NUM, npu.ports());
      Raw.putInt(at + Abi.DevCapInfo.QP_TABLE_SHIFT, npu.tableShift());
      Raw.putInt(at + Abi.DevCapInfo.QP_TABLE_MASK, npu.tableMask());
      Raw.putInt(at + Abi.DevCapInfo.MAX_QP_WR, npu.maxQueueDepth());
      Raw.putInt(at + Abi.DevCapInfo.MAX_SGE, npu.maxSegments());
      Raw.putInt(at + Abi.DevCapInfo.PAGE_SIZE, npu.pageBytes());
      opened =
          state()
              .holdings()
              .hold(
                  lite.freeContext,
                  Pairs.created("alloc_context", lite.allocContext.call(npu.physicalId(), at)));
    }
    long context = state().holdings().allocate(Context.BYTES);
    Raw.putLong(context + Context.LITE, opened);
    Raw.putLong(context + Context.GID_PREFIX, source.address().prefix());
    Raw.putLong(context + Context.GID_INTERFACE, source.address().interfaceId());
    Raw.putInt(context + Context.PORT, port);
    return context;
  }

  @Override
  public void closeContext(long context) {
    state().holdings().release(lite.freeContext, Raw.getLong(context + Context.LITE));
    state().holdings().free(context);
  }

  @Override
  public void processRestored(long context) {
    Pairs.check(
        "restore_snapshot",
        lite.function("restore_snapshot").call(Raw.getLong(context + Context.LITE)));
  }

  @Override
  public long createCompletionQueue(long context, int capacity) {
    return state().holdings().allocate(Records.Group.BYTES);
  }

  @Override
  public void destroyCompletionQueue(long queue) {
    state().holdings().free(queue);
  }

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    int port = Raw.getInt(context + Context.PORT);
    GidAddress address =
        new GidAddress(
            Raw.getLong(context + Context.GID_PREFIX),
            Raw.getLong(context + Context.GID_INTERFACE));
    Gid source =
        state().npu().ports().stream()
            .filter(candidate -> candidate.number() == port)
            .flatMap(found -> found.gids().stream())
            .filter(gid -> gid.address().equals(address))
            .min(Gid.PREFERENCE)
            .orElseThrow(
                () ->
                    new RdmaException(
                        RdmaException.Kind.UNAVAILABLE,
                        "the NPU no longer has the address " + address + ": open a new context"));
    return state()
        .pairs()
        .attach(
            context,
            state()
                .npu()
                .createQueue(
                    port, source, spec.sendDepth(), spec.receiveDepth(), spec.maxSegments()),
            spec);
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return Raw.getInt(queuePair + Pair.NUMBER);
  }

  @Override
  public QueueAddress address(long queuePair) {
    return state().pairs().queueOf(queuePair).endpoint().toAddress();
  }

  @Override
  public void connect(long queuePair, QueueAddress peer, ConnectOptions options, int serviceLevel) {
    VerbsEndpoint endpoint = VerbsEndpoint.from(peer);
    setServiceLevel(queuePair, serviceLevel);
    state().pairs().queueOf(queuePair).connect(endpoint, options, serviceLevel);
  }

  @Override
  public void setServiceLevel(long queuePair, int level) {
    if (level > MAX_SERVICE_LEVEL) {
      throw new IllegalArgumentException(
          "an Ascend has service levels from 0 to 7: level=" + level);
    }
    state().pairs().setServiceLevel(queuePair, level);
  }

  @Override
  public void halt(long queuePair) {
    state().pairs().queueOf(queuePair).halt();
  }

  @Override
  public void reset(long queuePair) {
    state().pairs().reset(queuePair);
  }

  @Override
  public void destroyQueuePair(long queuePair) {
    state().pairs().destroy(queuePair);
  }

  @Override
  public Registration register(long context, ByteBuffer buffer, Set<Access> access) {
    return keep(
        state()
            .npu()
            .register(Raw.addressOf(buffer), buffer.capacity(), !buffer.isReadOnly(), access));
  }

  @Override
  public Registration register(long context, long address, long length, Set<Access> access) {
    return keep(state().npu().register(address, length, true, access));
  }

  private Registration keep(AscendControlPlane.Region region) {
    return new Registration(state().holdings().keep(region), region.address(), region.localKey());
  }

  @Override
  public RegionDescriptor describeRegion(Registration region, long offset, long length) {
    return new VerbsRegion(
            region.address() + offset,
            length,
            state().holdings().kept(region.handle(), AscendControlPlane.Region.class).remoteKey())
        .toDescriptor();
  }

  @Override
  public void deregister(long region) {
    state().holdings().discard(region);
  }

  @Override
  public Registration importRegion(long context, RegionDescriptor descriptor) {
    VerbsRegion region = VerbsRegion.from(descriptor);
    return new Registration(0, region.address(), region.rkey());
  }

  @Override
  public void unimportRegion(long region) {}

  @Override
  public int postSend(long queuePair, Requests requests) {
    return posts.send(queuePair, requests, stream);
  }

  @Override
  public int postReceive(long queuePair, Requests requests) {
    return posts.receive(queuePair, requests);
  }

  @Override
  public int poll(long completionQueue, CompletionSink sink, int max, boolean detailed) {
    return groups.poll(completionQueue, sink, max, detailed);
  }

  @Override
  public boolean arm(long completionQueue, Runnable wakeup) {
    return false;
  }
}
