package org.hotverbs.ibverbs;

import java.lang.invoke.MethodHandles;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ibverbs.Records.Pair;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.ConnectionControl;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.SendStaging;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * Serves one device through libibverbs. It has no thread, and the device works on while no driver
 * is there, so there is nothing to pause.
 */
final class VerbsSession implements Session, SendStaging {
  static final String SNAPSHOT_FORMAT = "ibverbs";
  static final int SNAPSHOT_VERSION = 2;

  // Loaded now, so that a swap's pause and the first calls after it find them ready.
  private static final List<Class<?>> NEEDED_IN_A_SWAP =
      List.of(
          OpenDevice.class,
          Snapshot.class,
          WorkQueues.class,
          CompletionQueues.class,
          QueuePairNumbers.class);

  private final Libibverbs verbs;
  private final DeviceInfo info;
  private final Quirks quirks;
  private final long guid;
  private final AsyncEvents events = new AsyncEvents();

  // Set before the manager opens its gates, which publishes it to the data path's threads.
  private @Nullable OpenDevice device;

  VerbsSession(Libibverbs verbs, DeviceInfo info, Quirks quirks) {
    this.verbs = verbs;
    this.info = info;
    this.quirks = quirks;
    guid = DeviceFinder.guidOf(info);
    try {
      for (Class<?> type : NEEDED_IN_A_SWAP) {
        MethodHandles.lookup().ensureInitialized(type);
      }
    } catch (IllegalAccessException impossible) {
      throw new LinkageError("the classes are public or of this package", impossible);
    }
  }

  @Override
  public void open() {
    device = OpenDevice.open(verbs, info, quirks);
  }

  @Override
  public void restore(Snapshot snapshot) {
    device = OpenDevice.adopt(verbs, snapshot.payload(SNAPSHOT_FORMAT, SNAPSHOT_VERSION), guid);
  }

  @Override
  public void resume() {
    device().numbers.refresh(device());
  }

  @Override
  public void pause() {}

  @Override
  public Snapshot snapshot() {
    return new Snapshot(SNAPSHOT_FORMAT, device().snapshotVersion(), device().toBytes());
  }

  @Override
  public void detach() {}

  @Override
  public AutoCloseable resources() {
    if (device != null) {
      return device.holdings;
    }
    Holdings nothing = Holdings.create();
    nothing.close();
    return nothing;
  }

  @Override
  public Capabilities capabilities() {
    return Limits.capabilities(device());
  }

  @Override
  public DeviceInfo describe(DeviceInfo discovered) {
    return quirks.describe(
        discovered.toBuilder()
            .ports(discovered.ports().stream().map(this::withMtu).toList())
            .build());
  }

  @Override
  public void drainEvents(EventSink sink, Runnable wakeup) {
    events.drain(device(), sink, wakeup);
  }

  @Override
  public long openContext(int port, Gid source) {
    return openContext(port, source, Partitions.ANY);
  }

  @Override
  public long openContext(int port, Gid source, int partitionKey) {
    return Domains.create(device(), port, source, partitionKey);
  }

  @Override
  public void closeContext(long context) {
    Domains.destroy(device(), context);
  }

  @Override
  public long createCompletionQueue(long context, int capacity) {
    return CompletionQueues.create(device(), capacity);
  }

  @Override
  public void destroyCompletionQueue(long queue) {
    CompletionQueues.destroy(device(), queue);
  }

  @Override
  public long createSharedReceiveQueue(
      long context, long completionQueue, int depth, int maxSegments) {
    return SharedReceiveQueues.create(device(), context, depth, maxSegments);
  }

  @Override
  public void destroySharedReceiveQueue(long queue) {
    SharedReceiveQueues.destroy(device(), queue);
  }

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    return QueuePairs.create(device(), context, spec);
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return QueuePairs.number(queuePair);
  }

  @Override
  public QueueAddress address(long queuePair) {
    return Transitions.endpoint(device(), queuePair).toAddress();
  }

  @Override
  public void connect(long queuePair, QueueAddress peer, ConnectOptions options, int serviceLevel) {
    Transitions.connect(
        device(), queuePair, VerbsEndpoint.from(peer), options, serviceLevel, quirks);
  }

  @Override
  public void halt(long queuePair) {
    Transitions.halt(device(), queuePair, quirks, events);
  }

  @Override
  public boolean finishHalt(long queuePair) {
    return Transitions.finishHalt(device(), queuePair);
  }

  @Override
  public void reset(long queuePair) {
    Transitions.reset(device(), queuePair);
  }

  @Override
  public void destroyQueuePair(long queuePair) {
    QueuePairs.destroy(device(), queuePair);
  }

  @Override
  public Registration register(long context, ByteBuffer buffer, Set<Access> access) {
    return Regions.register(
        device(), context, Raw.addressOf(buffer), buffer.capacity(), !buffer.isReadOnly(), access);
  }

  @Override
  public Registration register(long context, long address, long length, Set<Access> access) {
    return Regions.register(device(), context, address, length, true, access);
  }

  @Override
  public RegionDescriptor describeRegion(Registration region, long offset, long length) {
    return Regions.describe(region, offset, length);
  }

  @Override
  public void deregister(long region) {
    device().destroy("ibv_dereg_mr", verbs.deregMr, region);
  }

  @Override
  public Registration importRegion(long context, RegionDescriptor descriptor) {
    return Regions.imported(descriptor);
  }

  @Override
  public void unimportRegion(long region) {}

  @Override
  public ConnectionControl connections() {
    return new ConnectionIds(device(), Librdmacm.system());
  }

  @Override
  public int postSend(long queuePair, Requests requests) {
    return WorkQueues.postSends(device().postSend, queuePair + Pair.SEND_QUEUE, requests);
  }

  @Override
  public void stageSend(
      long queuePair,
      int place,
      long token,
      Opcode opcode,
      int flags,
      int immediate,
      long address,
      int length,
      long key,
      long remoteAddress,
      long remoteKey) {
    WorkQueues.stageSend(
        queuePair + Pair.SEND_QUEUE,
        place,
        token,
        opcode,
        flags,
        immediate,
        address,
        length,
        key,
        remoteAddress,
        remoteKey);
  }

  @Override
  public int postStaged(long queuePair, int count) {
    return WorkQueues.postStaged(device().postSend, queuePair + Pair.SEND_QUEUE, count);
  }

  @Override
  public int postReceive(long queuePair, Requests requests) {
    return WorkQueues.postReceives(
        "ibv_post_recv", device().postRecv, Raw.getLong(queuePair + Pair.RECEIVE_QUEUE), requests);
  }

  @Override
  public int postSharedReceive(long queue, Requests requests) {
    return WorkQueues.postReceives("ibv_post_srq_recv", device().postSrqRecv, queue, requests);
  }

  @Override
  public int poll(long completionQueue, CompletionSink sink, int max, boolean detailed) {
    return CompletionQueues.poll(device(), completionQueue, sink, max);
  }

  @Override
  public boolean arm(long completionQueue, Runnable wakeup) {
    return CompletionQueues.arm(device(), completionQueue, wakeup);
  }

  @Override
  public int beginSleep(long completionQueue, Runnable wakeup) {
    return CompletionQueues.requestEvent(device(), completionQueue);
  }

  private PortInfo withMtu(PortInfo port) {
    try {
      return new PortInfo(
          port.number(),
          port.state(),
          port.physicalState(),
          port.linkLayer(),
          port.rateGbps(),
          port.lid(),
          Port.query(device(), port.number()).mtu(),
          port.gids());
    } catch (RdmaException unanswered) {
      // One port that does not answer must not hide the others.
      return port;
    }
  }

  private OpenDevice device() {
    OpenDevice open = device;
    if (open == null) {
      throw new RdmaException(
          RdmaException.Kind.WRONG_STATE, "the session has been neither opened nor restored");
    }
    return open;
  }
}
