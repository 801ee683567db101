package org.hotverbs.driver.urma;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Set;
import org.hotverbs.driver.urma.Records.Pair;
import org.hotverbs.driver.urma.Records.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Poller;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.urma.Pinning;
import org.hotverbs.rdma.urma.UrmaOptions;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.hotverbs.spi.UrmaControl;
import org.jspecify.annotations.Nullable;

/** Serves one device. All its state is in {@link Records}, so a snapshot is two numbers. */
final class UrmaSession implements Session, UrmaControl {
  private static final int SNAPSHOT_BYTES = 2 * Long.BYTES;

  private record State(
      Holdings holdings,
      long root,
      Limits limits,
      Contexts contexts,
      Segments segments,
      Targets targets,
      Receivers receivers,
      Jfcs jfcs,
      Pairs pairs,
      Posts posts) {}

  private final DeviceInfo device;
  private final Urma urma;
  private final UrmaOptions.PathType pathType;
  private @Nullable State state;
  private @Nullable Runnable eventWakeup;

  UrmaSession(DeviceInfo device, Urma urma, UrmaOptions.PathType pathType) {
    this.device = device;
    this.urma = urma;
    this.pathType = pathType;
  }

  @Override
  public void open() {
    Holdings holdings = Holdings.create();
    try {
      adopt(holdings, Devices.open(urma, holdings, device));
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
    if (!holdings.isAllocated(root) || Raw.getLong(root + Root.LIBRARY) != urma.uninit) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "the queues belong to another copy of liburma than "
              + Urma.LIBRARY_SETTING
              + " names now");
    }
    if (state == null || state.holdings() != holdings) {
      adopt(holdings, root);
    }
  }

  private void adopt(Holdings holdings, long root) {
    Limits limits = Limits.read(root + Root.CAP);
    Segments segments = new Segments(urma, holdings);
    Targets targets = new Targets(urma, holdings);
    Jfcs jfcs = new Jfcs(urma, holdings);
    Receivers receivers = new Receivers(urma, holdings, jfcs);
    state =
        new State(
            holdings,
            root,
            limits,
            new Contexts(urma, holdings, root, segments),
            segments,
            targets,
            receivers,
            jfcs,
            new Pairs(urma, holdings, root, limits, receivers, targets, jfcs),
            new Posts(urma, limits.pieceBytes()));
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

  // The session has no thread of its own: the device works on while it is paused.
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
    return state().limits().capabilities();
  }

  @Override
  public UrmaControl urma() {
    return this;
  }

  @Override
  public void drainEvents(EventSink sink, Runnable wakeup) {
    eventWakeup = wakeup;
    Events.drain(urma, state().root(), sink, wakeup);
  }

  @Override
  public long openContext(int port, Gid source) {
    return openContext(source, UrmaOptions.of(UrmaOptions.Direction.HOST_TO_DEVICE));
  }

  @Override
  public long openContext(Gid source, UrmaOptions options) {
    long context = state().contexts().open(source.address(), options, pathType);
    if (eventWakeup != null) {
      Poller.whenReadable(Contexts.eventDescriptor(Contexts.urmaOf(context)), eventWakeup);
    }
    return context;
  }

  @Override
  public void closeContext(long context) {
    state().contexts().close(context);
  }

  @Override
  public long createCompletionQueue(long context, int capacity) {
    return state().jfcs().create(context, state().limits().jfcDepth(capacity));
  }

  @Override
  public void destroyCompletionQueue(long queue) {
    state().jfcs().destroy(queue);
  }

  @Override
  public long createSharedReceiveQueue(
      long context, long completionQueue, int depth, int maxSegments) {
    return state()
        .receivers()
        .create(context, completionQueue, depth, maxSegments, Urma.MODE_RC, 0);
  }

  @Override
  public void destroySharedReceiveQueue(long queue) {
    state().receivers().destroy(queue);
  }

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    return state().pairs().create(context, spec, Urma.MODE_RC);
  }

  @Override
  public long createMessageQueuePair(long context, QueuePairSpec spec) {
    return state().pairs().create(context, spec, Urma.MODE_RM);
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return Raw.getInt(queuePair + Pair.NUMBER);
  }

  @Override
  public QueueAddress address(long queuePair) {
    return Targets.addressOf(queuePair);
  }

  @Override
  public void connect(long queuePair, QueueAddress peer, ConnectOptions options, int serviceLevel) {
    state().pairs().connect(queuePair, peer, options, serviceLevel);
  }

  @Override
  public void halt(long queuePair) {
    state().pairs().halt(queuePair);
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
  public long importDestination(long context, QueueAddress peer) {
    return state().targets().importJfr(context, peer);
  }

  @Override
  public void unimportDestination(long destination) {
    state().targets().unimportJfr(destination);
  }

  @Override
  public Registration register(long context, ByteBuffer buffer, Set<Access> access) {
    return register(context, buffer, access, Pinning.PINNED);
  }

  @Override
  public Registration register(
      long context, ByteBuffer buffer, Set<Access> access, Pinning pinning) {
    return register(context, Raw.addressOf(buffer), buffer.capacity(), access, pinning);
  }

  @Override
  public Registration register(long context, long address, long length, Set<Access> access) {
    return register(context, address, length, access, Pinning.PINNED);
  }

  @Override
  public Registration register(
      long context, long address, long length, Set<Access> access, Pinning pinning) {
    return state().segments().register(context, address, length, access, pinning);
  }

  @Override
  public RegionDescriptor describeRegion(Registration region, long offset, long length) {
    return Segments.describe(region, offset, length);
  }

  @Override
  public void deregister(long region) {
    state().segments().deregister(region);
  }

  @Override
  public Registration importRegion(long context, RegionDescriptor descriptor) {
    return state().segments().importRegion(context, descriptor);
  }

  @Override
  public void unimportRegion(long region) {
    state().segments().unimport(region);
  }

  @Override
  public int postSend(long queuePair, Requests requests) {
    return state().posts().send(queuePair, requests);
  }

  @Override
  public int postReceive(long queuePair, Requests requests) {
    return postSharedReceive(Raw.getLong(queuePair + Pair.RECEIVER), requests);
  }

  @Override
  public int postSharedReceive(long queue, Requests requests) {
    return state().posts().receive(queue, requests);
  }

  @Override
  public int poll(long completionQueue, CompletionSink sink, int max, boolean detailed) {
    return state().jfcs().poll(completionQueue, sink, max);
  }

  @Override
  public boolean arm(long completionQueue, Runnable wakeup) {
    state().jfcs().arm(completionQueue, wakeup);
    return true;
  }

  @Override
  public int beginSleep(long completionQueue, Runnable wakeup) {
    return state().jfcs().requestEvent(completionQueue);
  }
}
