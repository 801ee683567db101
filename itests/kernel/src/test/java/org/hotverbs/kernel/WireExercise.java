package org.hotverbs.kernel;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Random;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Gid;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.hotverbs.spi.Session;

/**
 * Runs every opcode in both directions between the soft driver and a {@link Puppet}, and checks
 * every completion and byte. It is a program, since it runs in the tap device's network namespace.
 */
final class WireExercise implements CompletionSink {
  private static final int MEMORY_BYTES = 6 << 20;
  private static final int DEPTH = 64;
  private static final int MTU = 1024;
  private static final int[] SIZES = {0, 1, MTU, MTU + 1, 20_001, 1 << 20};
  private static final long ADDEND = 0x0102030405060708L;
  private static final long IMMEDIATE = 0xfeed0000L;
  private static final int IBV_WC_RECV = 128;
  private static final int IBV_WC_RECV_RDMA_WITH_IMM = 129;

  /** In the order of {@code enum ibv_wr_opcode}. */
  private enum Verb {
    WRITE(Opcode.WRITE, false),
    WRITE_IMMEDIATE(Opcode.WRITE, true),
    SEND(Opcode.SEND, false),
    SEND_IMMEDIATE(Opcode.SEND, true),
    READ(Opcode.READ, false),
    COMPARE_AND_SWAP(Opcode.COMPARE_AND_SWAP, false),
    FETCH_AND_ADD(Opcode.FETCH_AND_ADD, false);
    final Opcode opcode;
    final boolean immediate;

    Verb(Opcode opcode, boolean immediate) {
      this.opcode = opcode;
      this.immediate = immediate;
    }

    boolean isAtomic() {
      return this == COMPARE_AND_SWAP || this == FETCH_AND_ADD;
    }

    boolean usesReceive() {
      return immediate || this == SEND;
    }
  }

  private record Request(long id, Verb verb, int offset, int length, long expected) {
    /** Returns the receiver's completion, as the puppet words it. */
    List<Long> received() {
      return List.of(
          id,
          0L,
          (long) (verb.opcode == Opcode.SEND ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM),
          (long) length,
          verb.immediate ? IMMEDIATE + id : -1);
    }
  }

  private final Session soft;
  private final Puppet kernel;
  private final ByteBuffer memory =
      ByteBuffer.allocateDirect(MEMORY_BYTES).order(ByteOrder.nativeOrder());
  private final Requests requests = new Requests(1, 1);
  private final Queue<List<Long>> completed = new ArrayDeque<>();
  private final long cq;
  private final long qp;
  private final Registration region;
  private final List<Long> peer;

  private WireExercise(Session soft, Gid gid, Puppet kernel) throws IOException {
    this.soft = soft;
    this.kernel = kernel;
    long context = soft.openContext(1, gid);
    cq = soft.createCompletionQueue(context, 2 * DEPTH);
    qp =
        soft.createQueuePair(
            context, new QueuePairSpec(cq, cq, OptionalLong.empty(), DEPTH, DEPTH, 1, 0));
    region = soft.register(context, memory, EnumSet.allOf(Access.class));
    VerbsEndpoint endpoint = VerbsEndpoint.from(soft.address(qp));
    VerbsRegion exposed = VerbsRegion.from(soft.describeRegion(region, 0, MEMORY_BYTES));
    assertEquals(List.of(0, MTU), List.of(endpoint.lid(), endpoint.mtu()));
    peer =
        kernel.ask(
            "connect", endpoint.queuePair(), endpoint.psn(), exposed.address(), exposed.rkey());
    GidAddress peerGid = GidAddress.of(InetAddress.getByName(Puppet.ADDRESS));
    // An emulated guest can be slow to answer.
    soft.connect(
        qp,
        new VerbsEndpoint(0, peer.get(0).intValue(), peer.get(1).intValue(), peerGid, MTU, 16)
            .toAddress(),
        ConnectOptions.builder().ackTimeout(16).build(),
        0);
  }

  /** Takes the number of rounds, and prints the driver's counters. */
  public static void main(String[] arguments) throws Exception {
    DeviceInfo device =
        DeviceInfo.builder("wire0", DeviceInfo.Subsystem.SOFTWARE)
            .attribute(DeviceInfo.ADDRESS, "10.78.0.1")
            .attribute(DeviceInfo.UDP_PORT, "4791")
            .build();
    Session soft = new SoftDriver().newSession(device);
    try (Puppet kernel = new Puppet()) {
      soft.open();
      soft.resume();
      WireExercise exercise =
          new WireExercise(soft, soft.describe(device).ports().get(0).gids().get(0), kernel);
      for (int round = 0; round < Integer.parseInt(arguments[0]); round++) {
        exercise.round(round, true);
        exercise.round(round, false);
      }
    } finally {
      soft.counters(1).forEach((name, value) -> System.out.println(name + "=" + value));
      soft.detach();
      soft.resources().close();
    }
  }

  private void round(int seed, boolean softAsks) throws IOException {
    ByteBuffer here = pattern(seed + (1L << 40));
    ByteBuffer there = pattern(seed);
    memory.put(0, here, 0, MEMORY_BYTES);
    kernel.tell("fill", seed);
    List<Request> plan = softAsks ? plan(seed, here, there) : plan(seed, there, here);
    List<Request> receives = plan.stream().filter(request -> request.verb.usesReceive()).toList();
    if (softAsks) {
      receives.forEach(
          request -> kernel.tell("receive", request.id, request.offset, request.length));
      // The answer also shows that the puppet has filled its memory.
      assertEquals(hash(pattern(seed)), kernel.ask("hash"));
      plan.forEach(request -> soft.postSend(qp, describe(request)));
      plan.forEach(request -> assertEquals(List.of(request.id, 0L), next(), request::toString));
      for (Request request : receives) {
        assertEquals(request.received(), kernel.ask("complete"), request::toString);
      }
    } else {
      receives.forEach(request -> soft.postReceive(qp, describe(request)));
      for (Request request : plan) {
        kernel.tell(
            "post",
            request.id,
            request.verb.ordinal(),
            request.offset,
            request.length,
            IMMEDIATE + request.id,
            request.verb == Verb.FETCH_AND_ADD ? ADDEND : request.expected,
            ADDEND);
      }
      for (Request request : plan) {
        assertEquals(
            List.of(request.id, 0L), kernel.ask("complete").subList(0, 2), request::toString);
      }
      receives.forEach(request -> assertEquals(request.received(), next(), request::toString));
    }
    assertEquals(-1, here.mismatch(memory), "the first wrong byte here");
    assertEquals(hash(there), kernel.ask("hash"), "the kernel's memory");
  }

  /** Makes requests in a random order, and applies each to a model of both ends' memory. */
  private static List<Request> plan(int seed, ByteBuffer requester, ByteBuffer responder) {
    List<Request> plan = new ArrayList<>();
    int offset = 0;
    for (Verb verb : Verb.values()) {
      for (int size : SIZES) {
        int length = verb.isAtomic() ? Long.BYTES : size;
        long word = responder.getLong(offset);
        // Every other compare-and-swap is meant to miss.
        long expected = word + plan.size() % 2;
        plan.add(new Request(plan.size(), verb, offset, length, expected));
        if (verb == Verb.READ || verb.isAtomic()) {
          requester.put(offset, responder, offset, length);
        } else {
          responder.put(offset, requester, offset, length);
        }
        if (verb == Verb.FETCH_AND_ADD) {
          responder.putLong(offset, word + ADDEND);
        } else if (verb == Verb.COMPARE_AND_SWAP && expected == word) {
          responder.putLong(offset, ADDEND);
        }
        offset += (length + 64) & -Long.BYTES;
      }
    }
    Collections.shuffle(plan, new Random(seed));
    return plan;
  }

  private Requests describe(Request request) {
    requests.setSize(1);
    requests.setRequest(
        0,
        request.id,
        request.verb.opcode,
        SendBatch.SIGNALLED | (request.verb.immediate ? SendBatch.IMMEDIATE : 0),
        request.length,
        Math.min(1, request.length));
    requests.setSegment(0, 0, region.address() + request.offset, request.length, region.key());
    requests.setRemote(0, peer.get(2) + request.offset, peer.get(3));
    requests.setOperands(
        0, request.verb.isAtomic() ? ADDEND : IMMEDIATE + request.id, request.expected);
    return requests;
  }

  private List<Long> next() {
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .until(() -> soft.poll(cq, this, DEPTH, true) > 0 || !completed.isEmpty());
    return completed.remove();
  }

  private static ByteBuffer pattern(long seed) {
    ByteBuffer bytes = ByteBuffer.allocate(MEMORY_BYTES).order(ByteOrder.nativeOrder());
    for (int i = 0; i < MEMORY_BYTES / Long.BYTES; i++) {
      bytes.putLong(i * Long.BYTES, (i + seed) * 0x9e3779b97f4a7c15L);
    }
    return bytes;
  }

  private static List<Long> hash(ByteBuffer bytes) {
    long hash = 0;
    for (int at = 0; at < MEMORY_BYTES; at += Long.BYTES) {
      hash = hash * 31 + bytes.getLong(at);
    }
    return List.of(hash);
  }

  @Override
  public void sent(long token) {
    completed.add(List.of(token, 0L));
  }

  @Override
  public void received(long token, int queuePair, Opcode opcode, int length, long immediate) {
    completed.add(
        List.of(
            token,
            0L,
            (long) (opcode == Opcode.RECEIVE ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM),
            (long) length,
            immediate == Completions.NO_IMMEDIATE ? -1 : immediate));
  }

  @Override
  public void failed(long token, int queuePair, Status status) {
    throw new AssertionError("id=" + token + " ended with " + status);
  }
}
