package org.hotverbs.driver.soft;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import org.hotverbs.driver.soft.engine.Engine;
import org.hotverbs.driver.soft.engine.Inbox;
import org.hotverbs.driver.soft.roce.CompletionRings;
import org.hotverbs.driver.soft.roce.Refusal;
import org.hotverbs.driver.soft.roce.Regions;
import org.hotverbs.driver.soft.roce.Transport;
import org.hotverbs.driver.soft.roce.Wakeups;
import org.hotverbs.driver.soft.roce.WorkRings;
import org.hotverbs.driver.soft.shm.Attachment;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.driver.soft.state.Words;
import org.hotverbs.driver.soft.udp.Binding;
import org.hotverbs.driver.soft.udp.UdpSocket;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.SendStaging;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;

/** Serves one software device. All that must outlive it is behind its {@link DeviceState}. */
final class SoftSession implements Session, SendStaging {
  private static final int PORT = 1;
  private static final int API_VERSION = 1 << 16;
  private static final Capabilities CAPABILITIES =
      new Capabilities(
          API_VERSION,
          EnumSet.of(
              Feature.SEND,
              Feature.WRITE,
              Feature.READ,
              Feature.IMMEDIATE,
              Feature.COMPARE_AND_SWAP,
              Feature.FETCH_AND_ADD,
              Feature.SHARED_RECEIVE,
              Feature.LIVE_SERVICE_LEVEL),
          Limits.QUEUE_DEPTH,
          Limits.COMPLETIONS,
          Limits.SEGMENTS,
          Limits.INLINE_BYTES,
          Limits.MESSAGE_BYTES,
          Limits.READ_DEPTH);

  /** More than this under way only lengthens queues. */
  private static final int MAX_WINDOW_BYTES = 2 << 20;

  private record Failure(int queuePair, String cause) {}

  private final DeviceInfo device;
  private final RandomGenerator random;
  private final int socketBufferBytes;
  private final DeviceState state = new DeviceState();
  private final Engine engine;
  private final Transport transport;

  SoftSession(
      DeviceInfo device,
      RandomGenerator random,
      int socketBufferBytes,
      BooleanSupplier sharesMemory) {
    this.device = device;
    this.random = random;
    this.socketBufferBytes = socketBufferBytes;
    engine = new Engine(state, device.name(), sharesMemory);
    transport = engine.transport;
  }

  @Override
  public void open() {
    Binding binding = Binding.of(device);
    Holdings holdings = Holdings.create();
    try {
      UdpSocket socket = UdpSocket.open(holdings, binding, socketBufferBytes);
      // The peer's buffer is taken to be like ours. Half is left for its own answers and for ACKs.
      state.create(
          holdings,
          GidAddress.of(binding.address()),
          socket.port(),
          binding.mtu(),
          Math.min(MAX_WINDOW_BYTES, socket.bufferBytes() / 2));
      store(state.root(), Root.INBOX, Inbox.create(holdings));
      store(state.root(), Root.SOCKET, socket.descriptor());
      store(state.root(), Root.SEGMENTATION, socket.segments() ? 1 : 0);
    } catch (RuntimeException | Error e) {
      holdings.close();
      throw e;
    }
  }

  @Override
  public void restore(Snapshot snapshot) {
    state.restore(snapshot);
  }

  @Override
  public void resume() {
    engine.resume();
  }

  @Override
  public void pause() {
    engine.pause();
  }

  @Override
  public boolean tryPause() {
    return engine.tryPause();
  }

  @Override
  public Snapshot snapshot() {
    return state.snapshot();
  }

  @Override
  public void detach() {
    engine.detach();
  }

  @Override
  public AutoCloseable resources() {
    return state.holdings();
  }

  @Override
  public Capabilities capabilities() {
    return CAPABILITIES;
  }

  @Override
  public DeviceInfo describe(DeviceInfo discovered) {
    GidAddress gid = state.gid();
    String netdev =
        new Binding(gid.toInetAddress(), state.udpPort())
            .networkInterface()
            .map(NetworkInterface::getName)
            .orElse(null);
    // A locally administered identifier that tells apart the devices of one network.
    long host = gid.isIpv4() ? gid.interfaceId() : Long.hashCode(gid.prefix() ^ gid.interfaceId());
    String guid =
        String.format(
            "0200:%04x:%04x:%04x", (host >>> 16) & 0xffff, host & 0xffff, state.udpPort());
    return discovered.toBuilder()
        .nodeGuid(guid)
        .attribute(DeviceInfo.UDP_PORT, Integer.toString(state.udpPort()))
        .ports(
            List.of(
                new PortInfo(
                    PORT,
                    PortInfo.State.ACTIVE,
                    "5: LinkUp",
                    "Ethernet",
                    null,
                    null,
                    state.mtu(),
                    List.of(new Gid(0, gid, Gid.ROCE_V2, netdev)))))
        .build();
  }

  @Override
  public Map<String, Long> counters(int port) {
    return engine.call(state::counters);
  }

  @Override
  public void drainEvents(EventSink sink, Runnable wakeup) {
    List<Failure> failures = new ArrayList<>();
    engine.execute(
        () -> {
          while (!transport.schedule.failures.isEmpty()) {
            long qp = transport.schedule.failures.take();
            failures.add(new Failure(queuePairNumber(qp), Refusal.of(qp).cause));
          }
          transport.wakeups.arm(Wakeups.EVENTS, wakeup);
        });
    failures.forEach(failure -> sink.queuePairFailed(failure.queuePair(), failure.cause()));
    String deviceFailure = engine.failure();
    if (deviceFailure != null) {
      sink.deviceFailed(deviceFailure);
    }
  }

  /** A context is only a number, which a region and a queue pair must share. */
  @Override
  public long openContext(int port, Gid source) {
    return engine.call(() -> increase(state.root(), Root.LAST_CONTEXT, 1));
  }

  @Override
  public void closeContext(long context) {}

  @Override
  public long createCompletionQueue(long context, int capacity) {
    return engine.call(() -> transport.completions.create(capacity));
  }

  @Override
  public void destroyCompletionQueue(long queue) {
    engine.execute(() -> transport.completions.destroy(queue));
  }

  @Override
  public long createSharedReceiveQueue(
      long context, long completionQueue, int depth, int maxSegments) {
    long ring = WorkRings.createReceive(state.holdings(), depth, maxSegments);
    store(ring, Ring.TAG, completionQueue);
    return ring;
  }

  @Override
  public void destroySharedReceiveQueue(long queue) {
    state.holdings().free(queue);
  }

  @Override
  public long createQueuePair(long context, QueuePairSpec spec) {
    return engine.call(
        () -> {
          engine.attachments.listen();
          return transport.queuePairs.create(context, spec, random);
        });
  }

  @Override
  public int queuePairNumber(long queuePair) {
    return (int) load(queuePair, Qp.NUMBER);
  }

  @Override
  public QueueAddress address(long queuePair) {
    return transport.queuePairs.endpoint(queuePair).toAddress();
  }

  @Override
  public Optional<String> wire(long queuePair) {
    return engine.call(
        () -> {
          long ring = Words.load(queuePair, Qp.OUTBOUND_RING);
          return Optional.of(ring != 0 && Words.load(ring, Attachment.IN_USE) != 0 ? "shm" : "udp");
        });
  }

  @Override
  public void connect(long queuePair, QueueAddress peer, ConnectOptions options, int serviceLevel) {
    VerbsEndpoint endpoint = VerbsEndpoint.from(peer);
    engine.execute(
        () -> {
          transport.queuePairs.connect(queuePair, endpoint, options, serviceLevel);
          engine.attachments.join(queuePair);
        });
  }

  @Override
  public void setServiceLevel(long queuePair, int level) {
    engine.execute(() -> store(queuePair, Qp.SERVICE_LEVEL, level));
  }

  @Override
  public void halt(long queuePair) {
    engine.execute(
        () -> {
          // A failed engine sends nothing more.
          if (engine.failure() == null) {
            transport.halt(queuePair);
          } else {
            transport.queuePairs.halt(queuePair);
          }
        });
  }

  @Override
  public void reset(long queuePair) {
    engine.execute(
        () -> {
          engine.attachments.leave(queuePair);
          transport.queuePairs.reset(queuePair, random);
        });
  }

  @Override
  public void destroyQueuePair(long queuePair) {
    engine.execute(
        () -> {
          engine.attachments.leave(queuePair);
          transport.queuePairs.destroy(queuePair);
        });
  }

  @Override
  public Registration register(long context, ByteBuffer buffer, Set<Access> access) {
    return register(
        context, Raw.addressOf(buffer), buffer.capacity(), access, !buffer.isReadOnly());
  }

  @Override
  public Registration register(long context, long address, long length, Set<Access> access) {
    return register(context, address, length, access, true);
  }

  private Registration register(
      long context, long address, long length, Set<Access> access, boolean writable) {
    if (!writable
        && (access.contains(Access.REMOTE_WRITE) || access.contains(Access.REMOTE_ATOMIC))) {
      throw new IllegalArgumentException(
          "peers cannot be allowed to change a read-only buffer: access=" + access);
    }
    int rights =
        Regions.LOCAL_READ
            | (writable ? Regions.LOCAL_WRITE : 0)
            | (access.contains(Access.REMOTE_READ) ? Regions.REMOTE_READ : 0)
            | (access.contains(Access.REMOTE_WRITE) ? Regions.REMOTE_WRITE : 0)
            | (access.contains(Access.REMOTE_ATOMIC) ? Regions.REMOTE_ATOMIC : 0);
    return engine.call(() -> transport.regions.add(context, address, length, rights, random));
  }

  @Override
  public RegionDescriptor describeRegion(Registration region, long offset, long length) {
    return Regions.describe(region.handle(), offset, length).toDescriptor();
  }

  @Override
  public void deregister(long region) {
    engine.execute(() -> transport.regions.remove(region));
  }

  /** An import holds nothing: requests carry the peer's address and key. */
  @Override
  public Registration importRegion(long context, RegionDescriptor descriptor) {
    VerbsRegion region = VerbsRegion.from(descriptor);
    return new Registration(0, region.address(), Integer.toUnsignedLong(region.rkey()));
  }

  @Override
  public void unimportRegion(long region) {}

  @Override
  public int postSend(long queuePair, Requests requests) {
    WorkRings.stageSends(queuePair, requests);
    return postStaged(queuePair, requests.size());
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
    long work = WorkRings.beginSend(queuePair, place, token, opcode, flags, length);
    WorkRings.setRemote(work, remoteAddress, remoteKey, immediate);
    WorkRings.setOnlySegment(work, flags, address, length, key);
  }

  @Override
  public int postStaged(long queuePair, int count) {
    WorkRings.publishSends(queuePair, count);
    engine.afterPost(queuePair);
    return count;
  }

  @Override
  public int postReceive(long queuePair, Requests requests) {
    return postSharedReceive(load(queuePair, Qp.RECEIVE_RING), requests);
  }

  @Override
  public int postSharedReceive(long queue, Requests requests) {
    WorkRings.postReceives(queue, requests);
    return requests.size();
  }

  @Override
  public int poll(long completionQueue, CompletionSink sink, int max, boolean detailed) {
    if (Ring.isEmpty(completionQueue)) {
      engine.beforePoll(completionQueue);
    } else {
      engine.beforeFruitfulPoll(completionQueue);
    }
    return CompletionRings.poll(completionQueue, sink, max);
  }

  @Override
  public boolean arm(long completionQueue, Runnable wakeup) {
    engine.arm(completionQueue, wakeup);
    return true;
  }

  @Override
  public int beginSleep(long completionQueue, Runnable wakeup) {
    return engine.beginSleep(completionQueue, wakeup);
  }

  @Override
  public void endSleep(long completionQueue) {
    engine.endSleep();
  }
}
