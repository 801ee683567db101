package org.hotverbs.driver.hns;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PciInfo;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * Serves one NPU: through the application's control plane if one takes it, and else through HCCP.
 */
final class AscendSession implements Session {
  private static final int SNAPSHOT_BYTES = 2 * Long.BYTES;

  private final PciInfo function;
  private final Installation installation;
  private final Supplier<List<AscendControlPlane>> controlPlanes;
  private @Nullable NpuPath path;
  private int controlPlanesAsked;
  private @Nullable Runnable eventWakeup;

  AscendSession(
      PciInfo function,
      Installation installation,
      Supplier<List<AscendControlPlane>> controlPlanes) {
    this.function = function;
    this.installation = installation;
    this.controlPlanes = controlPlanes;
  }

  @Override
  public void open() {
    List<AscendControlPlane> planes = controlPlanes.get();
    controlPlanesAsked = planes.size();
    for (AscendControlPlane plane : planes) {
      Lite lite = Lite.load(installation);
      Optional<AscendControlPlane.Npu> npu = plane.open(function);
      if (npu.isPresent()) {
        path = LitePath.open(lite, npu.get());
        return;
      }
    }
    path = HccpPath.open(Cann.load(installation), function, installation.mtu());
  }

  /** The snapshot's format says which way the NPU was opened, and that is kept. */
  @Override
  public void restore(Snapshot snapshot) {
    boolean hccp = snapshot.format().equals(HccpRecords.SNAPSHOT_FORMAT);
    ByteBuffer payload =
        hccp
            ? snapshot.payload(HccpRecords.SNAPSHOT_FORMAT, HccpRecords.SNAPSHOT_VERSION)
            : snapshot.payload(Records.SNAPSHOT_FORMAT, Records.SNAPSHOT_VERSION);
    Holdings holdings =
        payload.remaining() == SNAPSHOT_BYTES ? Holdings.find(payload.getLong()) : null;
    long root = holdings == null ? 0 : payload.getLong();
    if (holdings == null || !holdings.isAllocated(root)) {
      throw new RdmaException(
          RdmaException.Kind.FAILED, "the snapshot is damaged: length=" + payload.capacity());
    }
    if (path == null || path.holdings() != holdings) {
      controlPlanesAsked = controlPlanes.get().size();
      path =
          hccp
              ? HccpPath.adopt(Cann.load(installation), holdings, root)
              : LitePath.adopt(Lite.load(installation), holdings, root);
    }
  }

  @Override
  public Snapshot snapshot() {
    byte[] payload =
        ByteBuffer.allocate(SNAPSHOT_BYTES)
            .putLong(path().holdings().id())
            .putLong(path().root())
            .array();
    return path instanceof HccpPath
        ? new Snapshot(HccpRecords.SNAPSHOT_FORMAT, HccpRecords.SNAPSHOT_VERSION, payload)
        : new Snapshot(Records.SNAPSHOT_FORMAT, Records.SNAPSHOT_VERSION, payload);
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
    return path().holdings();
  }

  @Override
  public Capabilities capabilities() {
    return path().capabilities();
  }

  /** The NPU raises no events, so each scan looks for changes here. */
  @Override
  public DeviceInfo describe(DeviceInfo discovered) {
    if (eventWakeup != null && shouldGiveWay()) {
      eventWakeup.run();
    }
    return discovered.toBuilder().ports(path().ports()).build();
  }

  @Override
  public void drainEvents(EventSink sink, Runnable wakeup) {
    eventWakeup = wakeup;
    if (shouldGiveWay()) {
      sink.deviceFailed("it is opened again, for the control plane that has been registered");
    }
  }

  /** An application's bundle may register its control plane only after the NPU has been bound. */
  private boolean shouldGiveWay() {
    return path instanceof HccpPath hccp
        && hccp.isUnused()
        && controlPlanes.get().size() > controlPlanesAsked;
  }

  @Override
  public long openContext(int port, Gid source) {
    return path().openContext(port, source);
  }

  @Override
  public void closeContext(long context) {
    path().closeContext(context);
  }

  @Override
  public void processRestored(long context) {
    pathAs(LitePath.class).processRestored(context);
  }

  @Override
  public long createCompletionQueue(long context, int capacity) {
    return path().holdings().allocate(Records.Group.BYTES);
  }

  @Override
  public void destroyCompletionQueue(long queue) {
    path().holdings().free(queue);
  }

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    return path().createQueuePair(context, spec);
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return path().queuePairNumber(queuePair);
  }

  @Override
  public QueueAddress address(long queuePair) {
    return path().endpoint(queuePair).toAddress();
  }

  @Override
  public void connect(long queuePair, QueueAddress peer, ConnectOptions options, int serviceLevel) {
    path().connect(queuePair, VerbsEndpoint.from(peer), options, checked(serviceLevel));
  }

  @Override
  public void setServiceLevel(long queuePair, int level) {
    pathAs(LitePath.class).setServiceLevel(queuePair, checked(level));
  }

  @Override
  public void halt(long queuePair) {
    path().halt(queuePair);
  }

  @Override
  public boolean finishHalt(long queuePair) {
    path().finishHalt(queuePair);
    return false;
  }

  @Override
  public void reset(long queuePair) {
    path().reset(queuePair);
  }

  @Override
  public void destroyQueuePair(long queuePair) {
    path().destroyQueuePair(queuePair);
  }

  @Override
  public Registration register(long context, ByteBuffer buffer, Set<Access> access) {
    return path().register(Raw.addressOf(buffer), buffer.capacity(), !buffer.isReadOnly(), access);
  }

  @Override
  public Registration register(long context, long address, long length, Set<Access> access) {
    return path().registerUnsafe(address, length, access);
  }

  @Override
  public Registration allocateOnDevice(long context, long length, Set<Access> access) {
    return pathAs(HccpPath.class).regions.allocate(length, access);
  }

  @Override
  public void copyToDevice(ByteBuffer source, long address) {
    pathAs(HccpPath.class).npuMemory.copyIn(source, address);
  }

  @Override
  public void copyFromDevice(long address, ByteBuffer target) {
    pathAs(HccpPath.class).npuMemory.copyOut(address, target);
  }

  @Override
  public RegionDescriptor describeRegion(Registration region, long offset, long length) {
    return new VerbsRegion(region.address() + offset, length, path().remoteKey(region.handle()))
        .toDescriptor();
  }

  @Override
  public void deregister(long region) {
    path().deregister(region);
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
    return path().postSend(queuePair, requests);
  }

  @Override
  public int postReceive(long queuePair, Requests requests) {
    return path().postReceive(queuePair, requests);
  }

  @Override
  public int poll(long completionQueue, CompletionSink sink, int max, boolean detailed) {
    return Groups.poll(completionQueue, path(), sink, max, detailed);
  }

  @Override
  public boolean arm(long completionQueue, Runnable wakeup) {
    return false;
  }

  private NpuPath path() {
    return Objects.requireNonNull(path, "the session is not open");
  }

  /** For the calls of a feature that only one path declares. */
  private <T extends NpuPath> T pathAs(Class<T> type) {
    return type.cast(path());
  }

  private static int checked(int serviceLevel) {
    if (serviceLevel > NpuPath.MAX_SERVICE_LEVEL) {
      throw new IllegalArgumentException(
          "an Ascend has service levels from 0 to 7: level=" + serviceLevel);
    }
    return serviceLevel;
  }
}
