package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;
import org.hotverbs.spi.Snapshot;

/** One software device, driven straight through the driver interface by one thread. */
final class Host implements AutoCloseable, CompletionSink {
  static final int DEPTH = 64;
  static final ConnectOptions DEFAULTS = ConnectOptions.builder().build();
  static final Duration PATIENCE = Duration.ofSeconds(30);

  record Done(long token, Status status, Opcode opcode, int length, long immediate) {}

  record Memory(ByteBuffer bytes, Registration local, VerbsRegion remote) {
    Memory randomized(long seed) {
      byte[] data = new byte[bytes.capacity()];
      new Random(seed).nextBytes(data);
      bytes.put(0, data);
      return this;
    }
  }

  final DeviceInfo device;
  final long context;
  final long cq;
  Session session;
  private final boolean sharesMemory;
  private final Requests requests = new Requests(1, 3);
  private final ArrayDeque<Done> done = new ArrayDeque<>();
  private final List<ByteBuffer> keptAlive = new ArrayList<>();

  Host() {
    this(false);
  }

  Host(boolean sharesMemory) {
    this("127.0.0.1", new SecureRandom(), 4 << 20, sharesMemory);
  }

  /** Opens one that shares memory, on a given port. */
  Host(int port) {
    this(device("127.0.0.1", Integer.toString(port)), new SecureRandom(), 4 << 20, true);
  }

  Host(String address, RandomGenerator random, int socketBuffer, boolean sharesMemory) {
    this(device(address, "0"), random, socketBuffer, sharesMemory);
  }

  private Host(DeviceInfo wanted, RandomGenerator random, int socketBuffer, boolean sharesMemory) {
    this.sharesMemory = sharesMemory;
    session = new SoftSession(wanted, random, socketBuffer, () -> sharesMemory);
    session.open();
    session.resume();
    device = session.describe(wanted);
    context = session.openContext(1, device.ports().get(0).gids().get(0));
    cq = session.createCompletionQueue(context, 1 << 16);
  }

  static DeviceInfo device(String address, String port) {
    return DeviceInfo.builder("soft0", DeviceInfo.Subsystem.SOFTWARE)
        .attribute(DeviceInfo.ADDRESS, address)
        .attribute(DeviceInfo.UDP_PORT, port)
        .build();
  }

  long queuePair() {
    return session.createQueuePair(
        context, new QueuePairSpec(cq, cq, OptionalLong.empty(), DEPTH, DEPTH, 3, 64));
  }

  VerbsEndpoint endpoint(long qp) {
    return VerbsEndpoint.from(session.address(qp));
  }

  int port() {
    return Integer.parseInt(device.attributes().get(DeviceInfo.UDP_PORT));
  }

  long counter(String name) {
    return session.counters(1).get(name);
  }

  /** Connects to a peer that is reached through the given UDP port. */
  void connect(long qp, VerbsEndpoint peer, int port, ConnectOptions options) {
    session.connect(
        qp,
        new VerbsEndpoint(
                port, peer.queuePair(), peer.psn(), peer.gid(), peer.mtu(), peer.readDepth())
            .toAddress(),
        options,
        0);
  }

  Memory memory(int bytes) {
    return register(
        context,
        ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder()),
        EnumSet.allOf(Access.class));
  }

  Memory register(long inContext, ByteBuffer buffer, Set<Access> access) {
    keptAlive.add(buffer);
    Registration local = session.register(inContext, buffer, access);
    return new Memory(
        buffer, local, VerbsRegion.from(session.describeRegion(local, 0, buffer.capacity())));
  }

  /** Posts a request whose range lies at the same offset at both ends. */
  void post(
      long qp,
      long token,
      Opcode opcode,
      int flags,
      Memory local,
      int offset,
      int length,
      Memory remote,
      long operand) {
    describe(token, opcode, flags, local, offset, length);
    boolean atomic = opcode == Opcode.FETCH_AND_ADD || opcode == Opcode.COMPARE_AND_SWAP;
    if (remote != null) {
      requests.setRemote(
          0,
          remote.remote.address() + (atomic ? 0 : offset),
          Integer.toUnsignedLong(remote.remote.rkey()));
    }
    requests.setOperands(0, operand, operand - 1);
    assertEquals(1, session.postSend(qp, requests));
  }

  void post(
      long qp, long token, Opcode opcode, Memory local, int offset, int length, Memory remote) {
    post(qp, token, opcode, SendBatch.SIGNALLED, local, offset, length, remote, 1);
  }

  void receive(long qp, long token, Memory local, int offset, int length) {
    session.postReceive(qp, describe(token, Opcode.RECEIVE, 0, local, offset, length));
  }

  /** Describes a range, cut into three segments if it is long enough. */
  Requests describe(long token, Opcode opcode, int flags, Memory local, int offset, int length) {
    int segments = length > 8 ? 3 : Math.min(length, 1);
    requests.setSize(1);
    requests.setRequest(0, token, opcode, flags, length, segments);
    for (int i = 0; i < segments; i++) {
      int from = length * i / segments;
      requests.setSegment(
          0,
          i,
          local.local.address() + offset + from,
          length * (i + 1) / segments - from,
          local.local.key());
    }
    return requests;
  }

  /** Waits for the next completion, as the manager does: poll, arm, poll, sleep. */
  Done next() {
    Semaphore ready = new Semaphore(0);
    while (done.isEmpty() && session.poll(cq, this, 64, true) == 0) {
      session.arm(cq, ready::release);
      if (session.poll(cq, this, 64, true) == 0) {
        assertTrue(
            assertDoesNotThrow(() -> ready.tryAcquire(PATIENCE.toSeconds(), TimeUnit.SECONDS)),
            () -> "no completion: " + session.counters(1));
      }
    }
    return done.remove();
  }

  Done expect(long token, Status status) {
    Done next = next();
    assertEquals(
        token + " " + status, next.token + " " + next.status, () -> session.counters(1).toString());
    return next;
  }

  void swap() {
    Session next = new SoftDriver(Map.of("hotverbs.shm", sharesMemory)).newSession(device);
    next.restore(session.snapshot());
    session.pause();
    next.restore(Snapshot.fromBytes(session.snapshot().toBytes()));
    next.resume();
    session.detach();
    session = next;
  }

  @Override
  public void sent(long token) {
    done.add(new Done(token, Status.SUCCESS, Opcode.SEND, 0, 0));
  }

  @Override
  public void received(long token, int queuePair, Opcode opcode, int length, long immediate) {
    done.add(new Done(token, Status.SUCCESS, opcode, length, immediate));
  }

  @Override
  public void failed(long token, int queuePair, Status status) {
    done.add(new Done(token, status, null, 0, 0));
  }

  @Override
  public void close() {
    session.detach();
    assertDoesNotThrow(session.resources()::close);
    keptAlive.clear();
  }
}
