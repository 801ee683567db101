package org.hotverbs.driver.libfabric;

import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hotverbs.driver.libfabric.fi.Endpoint;
import org.hotverbs.driver.libfabric.fi.Libfabric;
import org.hotverbs.driver.libfabric.fi.Offer;
import org.hotverbs.driver.libfabric.fi.Opening;
import org.hotverbs.driver.libfabric.rc.Connections;
import org.hotverbs.driver.libfabric.rc.Rings;
import org.hotverbs.driver.libfabric.rc.Transport;
import org.hotverbs.driver.libfabric.rc.Wakeups;
import org.hotverbs.driver.libfabric.state.Completion;
import org.hotverbs.driver.libfabric.state.Counter;
import org.hotverbs.driver.libfabric.state.Pair;
import org.hotverbs.driver.libfabric.state.Ring;
import org.hotverbs.driver.libfabric.state.Root;
import org.hotverbs.driver.libfabric.state.Table;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * One device, as one endpoint that all its queue pairs share. One lock guards it and the provider.
 */
final class LibfabricSession implements Session {
  static final String SNAPSHOT_FORMAT = "libfabric";
  static final int SNAPSHOT_VERSION = 1;

  private static final byte DESCRIPTOR_FORMAT = 7;
  private static final int DESCRIPTOR_BYTES = 1 + 3 * Long.BYTES;

  private record Open(Holdings holdings, long root, Transport transport, Connections connections) {}

  private final Libfabric library;
  private final Offer offer;
  private final Object lock = new Object();
  private final Wakeups wakeups = new Wakeups(lock);
  private final SecureRandom random = new SecureRandom();
  private final Progress progress;
  private final Scratch scratch;
  private volatile @Nullable Open open;

  LibfabricSession(String device, Libfabric library, Offer offer) {
    this.library = library;
    this.offer = offer;
    progress = new Progress(device, lock, wakeups);
    scratch = new Scratch(Endpoint.SCRATCH_BYTES);
  }

  @Override
  public void open() {
    Holdings holdings = Holdings.create();
    try {
      long root = Opening.run(library, holdings, offer);
      for (int table : List.of(Root.PAIRS, Root.REGIONS, Root.PEERS, Root.QUEUES)) {
        set(root, table, Table.create(holdings));
      }
      adopt(holdings, root);
    } catch (RuntimeException | Error e) {
      holdings.close();
      throw e;
    }
  }

  @Override
  public void restore(Snapshot snapshot) {
    ByteBuffer payload = snapshot.payload(SNAPSHOT_FORMAT, SNAPSHOT_VERSION);
    Holdings holdings =
        Holdings.find(payload.remaining() == 2 * Long.BYTES ? payload.getLong() : 0);
    long root = payload.getLong();
    if (!holdings.isAllocated(root)) {
      throw new RdmaException(
          RdmaException.Kind.FAILED, "the snapshot does not belong to its resources");
    }
    adopt(holdings, root);
  }

  private void adopt(Holdings holdings, long root) {
    Transport transport = new Transport(root, scratch.address(), wakeups);
    open = new Open(holdings, root, transport, new Connections(holdings, root, transport));
  }

  private Open opened() {
    return Objects.requireNonNull(open);
  }

  @Override
  public void resume() {
    synchronized (lock) {
      progress.serve(opened().transport);
    }
  }

  @Override
  public void pause() {
    synchronized (lock) {
      progress.serve(null);
    }
  }

  @Override
  public Snapshot snapshot() {
    return new Snapshot(
        SNAPSHOT_FORMAT,
        SNAPSHOT_VERSION,
        ByteBuffer.allocate(2 * Long.BYTES)
            .putLong(opened().holdings.id())
            .putLong(opened().root)
            .array());
  }

  @Override
  public void detach() {
    progress.close();
    scratch.close();
  }

  @Override
  public AutoCloseable resources() {
    return opened().holdings;
  }

  @Override
  public Capabilities capabilities() {
    return new Capabilities(
        library.apiVersion(),
        EnumSet.of(
            Feature.SEND,
            Feature.WRITE,
            Feature.READ,
            Feature.IMMEDIATE,
            Feature.COMPARE_AND_SWAP,
            Feature.FETCH_AND_ADD,
            Feature.SHARED_RECEIVE,
            Feature.FIXED_MTU_AND_RNR_RETRIES),
        /* maxQueueDepth= */ 1 << 14,
        /* maxCompletions= */ 1 << 20,
        /* maxSegments= */ 16,
        /* maxInlineBytes= */ 256,
        /* maxMessageBytes= */ 1 << 30,
        /* maxReadDepth= */ 1);
  }

  @Override
  public DeviceInfo describe(DeviceInfo discovered) {
    return discovered.toBuilder().attribute(DeviceInfo.FABRIC_PROVIDER, offer.provider()).build();
  }

  @Override
  public Map<String, Long> counters(int port) {
    synchronized (lock) {
      return Stream.of(Counter.values())
          .collect(
              Collectors.toMap(
                  it -> it.name().toLowerCase(Locale.ROOT), it -> it.read(opened().root)));
    }
  }

  @Override
  public void drainEvents(EventSink sink, Runnable wakeup) {
    synchronized (lock) {
      wakeups.arm(0, wakeup);
      opened().transport.reportRefusals(sink);
    }
  }

  @Override
  public long openContext(int port, Gid source) {
    return opened().holdings.allocate(1); // Its address is its identity.
  }

  @Override
  public void closeContext(long context) {
    opened().holdings.free(context);
  }

  @Override
  public long createCompletionQueue(long context, int capacity) {
    synchronized (lock) {
      long queues = get(opened().root, Root.QUEUES);
      Table.requireRoom(queues, "completion queues");
      long queue = Ring.create(opened().holdings, capacity, Completion.BYTES, 0);
      set(queue, Ring.NUMBER, Table.insert(queues, queue));
      return queue;
    }
  }

  @Override
  public void destroyCompletionQueue(long queue) {
    synchronized (lock) {
      wakeups.arm(numberOf(queue), null);
      Table.remove(get(opened().root, Root.QUEUES), numberOf(queue));
      opened().holdings.free(queue);
    }
  }

  @Override
  public long createSharedReceiveQueue(
      long context, long completionQueue, int depth, int maxSegments) {
    return Ring.create(opened().holdings, depth, Rings.workBytes(maxSegments, 0), completionQueue);
  }

  @Override
  public void destroySharedReceiveQueue(long queue) {
    opened().holdings.free(queue);
  }

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    long nonce = random.nextLong();
    synchronized (lock) {
      progress.wake();
      return opened().connections.create(context, spec, nonce);
    }
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return (int) get(queuePair, Pair.NUMBER);
  }

  @Override
  public QueueAddress address(long queuePair) {
    return opened().connections.address(queuePair);
  }

  @Override
  public void connect(long queuePair, QueueAddress peer, ConnectOptions options, int serviceLevel) {
    change(() -> opened().connections.connect(queuePair, peer, options));
  }

  @Override
  public void halt(long queuePair) {
    synchronized (lock) {
      opened().transport.halt(queuePair);
      progress.called(false);
    }
    wakeups.runDue();
  }

  @Override
  public void reset(long queuePair) {
    long nonce = random.nextLong();
    change(() -> opened().connections.reset(queuePair, nonce));
  }

  @Override
  public void destroyQueuePair(long queuePair) {
    change(() -> opened().connections.destroy(queuePair));
  }

  @Override
  public Registration register(long context, ByteBuffer buffer, Set<Access> access) {
    return register(context, Raw.addressOf(buffer), buffer.capacity(), access);
  }

  @Override
  public Registration register(long context, long address, long length, Set<Access> access) {
    long secret = random.nextLong();
    synchronized (lock) {
      return opened()
          .transport
          .regions
          .register(opened().holdings, context, address, length, access, secret);
    }
  }

  @Override
  public RegionDescriptor describeRegion(Registration region, long offset, long length) {
    return RegionDescriptor.fromBytes(
        ByteBuffer.allocate(DESCRIPTOR_BYTES)
            .put(DESCRIPTOR_FORMAT)
            .putLong(length)
            .putLong(region.address() + offset)
            .putLong(region.key())
            .array());
  }

  @Override
  public void deregister(long region) {
    change(() -> opened().transport.regions.deregister(opened().holdings, region));
  }

  @Override
  public Registration importRegion(long context, RegionDescriptor descriptor) {
    ByteBuffer bytes = ByteBuffer.wrap(descriptor.toBytes());
    if (bytes.remaining() != DESCRIPTOR_BYTES || bytes.get() != DESCRIPTOR_FORMAT) {
      throw new IllegalArgumentException(
          "not the descriptor of a libfabric region; it is damaged, or comes from another kind of device");
    }
    bytes.position(1 + Long.BYTES);
    return new Registration(0, bytes.getLong(), bytes.getLong());
  }

  @Override
  public void unimportRegion(long region) {}

  @Override
  public int postSend(long queuePair, Requests requests) {
    synchronized (lock) {
      opened().transport.postSends(queuePair, requests);
      progress.called(false);
    }
    wakeups.runDue();
    return requests.size();
  }

  @Override
  public int postReceive(long queuePair, Requests requests) {
    return postSharedReceive(get(queuePair, Pair.RECEIVES), requests);
  }

  @Override
  public int postSharedReceive(long queue, Requests requests) {
    synchronized (lock) {
      opened().transport.postReceives(queue, requests);
      progress.called(false);
    }
    wakeups.runDue();
    return requests.size();
  }

  @Override
  public int poll(long completionQueue, CompletionSink sink, int max, boolean detailed) {
    int count;
    synchronized (lock) {
      Transport transport = opened().transport;
      // The poll of an armed queue is the last before a sleep.
      boolean staysAwake = !wakeups.isArmed(numberOf(completionQueue));
      if (Ring.isEmpty(completionQueue) && !transport.step()) {
        transport.acknowledge();
      }
      count = Rings.poll(completionQueue, sink, max);
      progress.called(staysAwake);
    }
    wakeups.runDue();
    return count;
  }

  @Override
  public boolean arm(long completionQueue, Runnable wakeup) {
    synchronized (lock) {
      wakeups.arm(numberOf(completionQueue), wakeup);
      progress.pollerLeft();
    }
    return true;
  }

  private void change(Runnable change) {
    synchronized (lock) {
      change.run();
      progress.called(false);
    }
    wakeups.runDue();
  }

  private static int numberOf(long completionQueue) {
    return (int) get(completionQueue, Ring.NUMBER);
  }
}
