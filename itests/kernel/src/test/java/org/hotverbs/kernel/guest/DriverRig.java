package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.rdma.device.PortInfo;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;

/** One of the guest's devices, driven through the drivers' interface with no manager in between. */
final class DriverRig implements AutoCloseable, CompletionSink, EventSink {
  static final Duration PATIENCE = Duration.ofSeconds(20);
  static final int DEPTH = 8;
  static final Gid RXE0_ADDRESS = ipv4(1, 0x0a4d0001);

  /** A completion; the opcode is null unless it is a successful receive. */
  record Done(long token, Status status, Opcode opcode, int length, long immediate) {
    static Done sent(long token) {
      return new Done(token, Status.SUCCESS, null, 0, 0);
    }

    static Done received(long token, int length) {
      return new Done(token, Status.SUCCESS, Opcode.RECEIVE, length, Completions.NO_IMMEDIATE);
    }

    static Done failed(long token, Status status) {
      return new Done(token, status, null, 0, 0);
    }
  }

  final DeviceInfo info;
  final long context;
  final long cq;
  final ByteBuffer memory = ByteBuffer.allocateDirect(1 << 16).order(ByteOrder.nativeOrder());
  final Registration local;
  final Registration remote;
  final List<String> events = new ArrayList<>();
  private final List<Done> done = new ArrayList<>();
  Session session;

  DriverRig(Driver driver, String device, Gid source) {
    info = describe(device);
    session = driver.newSession(info);
    session.open();
    session.resume();
    context = session.openContext(1, source);
    cq = session.createCompletionQueue(context, 8 * DEPTH);
    local = session.register(context, memory, EnumSet.allOf(Access.class));
    remote = session.importRegion(context, session.describeRegion(local, 0, memory.capacity()));
  }

  static Gid ipv4(int index, int address) {
    return new Gid(index, new GidAddress(0, 0xffffL << 32 | address), Gid.ROCE_V2, null);
  }

  static DeviceInfo describe(String device) {
    return DeviceInfo.builder(device, DeviceInfo.Subsystem.INFINIBAND)
        .nodeGuid(sysfs(device, "node_guid"))
        .attribute(DeviceInfo.PARENT, sysfs(device, "parent"))
        .ports(
            List.of(
                new PortInfo(1, PortInfo.State.ACTIVE, null, "Ethernet", null, 0, null, List.of())))
        .build();
  }

  static String sysfs(String device, String file) {
    try {
      return Files.readString(Path.of("/sys/class/infiniband", device, file)).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  long queuePair() {
    return queuePair(OptionalLong.empty());
  }

  long queuePair(OptionalLong sharedReceiveQueue) {
    return session.createQueuePair(
        context, new QueuePairSpec(cq, cq, sharedReceiveQueue, DEPTH, DEPTH, 2, 64));
  }

  void connect(long one, long other) {
    session.connect(one, session.address(other), ConnectOptions.builder().build(), 0);
    session.connect(other, session.address(one), ConnectOptions.builder().build(), 0);
  }

  /** Returns one signalled request on the rig's memory; remote operations aim at its upper half. */
  Requests request(long token, Opcode opcode, int flags, int offset, int length) {
    Requests requests = new Requests(1, 1);
    requests.setRequest(0, token, opcode, flags | SendBatch.SIGNALLED, length, length == 0 ? 0 : 1);
    requests.setSegment(0, 0, local.address() + offset, length, local.key());
    requests.setRemote(0, remote.address() + memory.capacity() / 2, remote.key());
    requests.setSize(1);
    return requests;
  }

  void post(long queuePair, long token, Opcode opcode, int offset, int length) {
    Requests requests = request(token, opcode, 0, offset, length);
    assertEquals(
        1,
        opcode == Opcode.RECEIVE
            ? session.postReceive(queuePair, requests)
            : session.postSend(queuePair, requests));
  }

  /** Waits for exactly these completions, in any order. */
  void expect(Done... expected) {
    await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              session.poll(cq, this, Requests.MAX_BATCH, true);
              return done.size();
            },
            size -> size >= expected.length);
    assertEquals(Set.of(expected), Set.copyOf(done));
    assertEquals(expected.length, done.size());
    done.clear();
  }

  void discardCompletions() {
    session.poll(cq, this, Requests.MAX_BATCH, true);
    done.clear();
  }

  void exchange(long sender, long receiver) {
    post(receiver, 901, Opcode.RECEIVE, 100, 8);
    post(sender, 902, Opcode.SEND, 0, 8);
    expect(Done.received(901, 8), Done.sent(902));
  }

  void handOverTo(Driver driver) {
    Session next = driver.newSession(info);
    session.pause();
    next.restore(Snapshot.fromBytes(session.snapshot().toBytes()));
    next.resume();
    assertSame(session.resources(), next.resources());
    assertEquals(session.capabilities(), next.capabilities());
    session.detach();
    session = next;
  }

  @Override
  public void sent(long token) {
    done.add(Done.sent(token));
  }

  @Override
  public void received(long token, int queuePairNumber, Opcode opcode, int length, long immediate) {
    done.add(new Done(token, Status.SUCCESS, opcode, length, immediate));
  }

  @Override
  public void failed(long token, int queuePairNumber, Status status) {
    done.add(Done.failed(token, status));
  }

  @Override
  public void portChanged(int port) {
    events.add("port " + port);
  }

  @Override
  public void queuePairFailed(int queuePairNumber, String cause) {
    events.add("queue pair " + queuePairNumber);
  }

  @Override
  public void deviceFailed(String cause) {
    events.add("device");
  }

  @Override
  public void close() throws Exception {
    session.detach();
    session.resources().close();
  }
}
