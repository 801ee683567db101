package org.hotverbs.driver.soft;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import org.hotverbs.driver.soft.packet.Datagram;
import org.hotverbs.driver.soft.packet.InvariantCrc;
import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.roce.CompletionRings;
import org.hotverbs.driver.soft.roce.Outbox;
import org.hotverbs.driver.soft.roce.Regions;
import org.hotverbs.driver.soft.roce.Transport;
import org.hotverbs.driver.soft.roce.WorkRings;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Words;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsRegion;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;

/**
 * Jazzer's target for {@link Transport#receive}, with no socket. The input is a script: it posts on
 * two connected queue pairs, moves the clock, and delivers what they sent in any order, any number
 * of times, and changed. CRCs are made good again, so that changed packets reach the protocol.
 */
public final class PacketFuzzer implements AutoCloseable, CompletionSink {
  private static final int DEPTH = 16;
  private static final int MTU = 256;
  private static final int PORT = 4000;
  private static final int CONTEXT = 1;
  private static final int REGION_BYTES = 8 * MTU;
  private static final int GUARD_BYTES = 2 * Limits.MAX_MTU;
  private static final int MAX_SCRIPT_BYTES = 1024;
  private static final int HEADER_BYTES = 44;
  private static final ByteBuffer GATHERED = ByteBuffer.allocateDirect(RingWriter.BYTES);
  private static final ByteBuffer OUT = ByteBuffer.allocateDirect(Outbox.BYTES);
  private static final ByteBuffer IN = ByteBuffer.allocateDirect(2 * Packet.MAX_BYTES);
  // A guard, the region, a guard. The first guard is registered too, but with no remote right.
  private static final ByteBuffer MEMORY =
      ByteBuffer.allocateDirect(2 * GUARD_BYTES + REGION_BYTES);

  // Unknown to the fuzzer, so a packet that holds it was read from a guard.
  private final long guard = ThreadLocalRandom.current().nextLong();
  private final Random random = new Random(1);
  private final Holdings holdings = Holdings.create();
  private final DeviceState state = new DeviceState();
  private final Outbox outbox =
      new Outbox(state, OUT, new RingWriter(Raw.addressOf(GATHERED), ring -> {}), () -> true);
  private final Transport transport = new Transport(state, outbox);
  private final Datagram packet = new Datagram(IN);
  private final InvariantCrc crc = new InvariantCrc(IN);
  private final Endpoint self = new Endpoint();
  private final Requests requests = new Requests(1, 2);
  private final List<byte[]> wire = new ArrayList<>();
  private final Map<Long, Integer> outstanding = new HashMap<>();
  private final long[] pairs = new long[2];
  private final int[] posts = new int[4];
  private final ByteBuffer script;
  private final Registration region;
  private final long completions;
  private long now;
  private int successes;

  PacketFuzzer(byte[] input) {
    script = ByteBuffer.wrap(input, 0, Math.min(input.length, MAX_SCRIPT_BYTES));
    for (int at = 0; at < MEMORY.capacity(); at += Long.BYTES) {
      MEMORY.putLong(at, isGuard(at) ? guard : 0);
    }
    state.create(holdings, GidAddress.of(InetAddress.getLoopbackAddress()), PORT, MTU, 1 << 20);
    self.setToDevice(state);
    long memory = Raw.addressOf(MEMORY);
    int local = Regions.LOCAL_READ | Regions.LOCAL_WRITE;
    transport.regions.add(CONTEXT, memory, GUARD_BYTES, local, random);
    region =
        transport.regions.add(
            CONTEXT,
            memory + GUARD_BYTES,
            REGION_BYTES,
            local | Regions.REMOTE_READ | Regions.REMOTE_WRITE | Regions.REMOTE_ATOMIC,
            random);
    completions = transport.completions.create(posts.length * DEPTH);
    QueuePairSpec spec =
        new QueuePairSpec(completions, completions, OptionalLong.empty(), DEPTH, DEPTH, 2, 0);
    Arrays.setAll(pairs, i -> transport.queuePairs.create(CONTEXT, spec, random));
    for (int i = 0; i < pairs.length; i++) {
      transport.queuePairs.connect(
          pairs[i], transport.queuePairs.endpoint(pairs[1 - i]), Host.DEFAULTS, 0);
    }
  }

  public static void fuzzerTestOneInput(byte[] input) {
    try (PacketFuzzer fuzzer = new PacketFuzzer(input)) {
      fuzzer.run();
    }
  }

  /** Plays the script, and returns the device's counters and how many requests succeeded. */
  Map<String, Long> run() {
    while (script.hasRemaining()) {
      switch (next() % 8) {
        case 0, 1 -> post(next() % posts.length);
        case 2, 3, 4 -> {
          if (!wire.isEmpty()) {
            deliver(wire.remove(0), true);
          }
        }
        case 5 -> {
          if (!wire.isEmpty()) {
            deliver(changed(wire.get(next() % wire.size())), true);
          }
        }
        case 6 -> now += 1L << (next() % 32);
        default -> deliver(forged(), next() % 8 != 0);
      }
      transmit();
      CompletionRings.poll(completions, this, Requests.MAX_BATCH);
    }
    for (int at = 0; at < MEMORY.capacity(); at += Long.BYTES) {
      assertEquals(isGuard(at), MEMORY.getLong(at) == guard, "a guard was written or copied");
    }
    Map<String, Long> reached = state.counters();
    reached.put("successes", (long) successes);
    return reached;
  }

  private void post(int side) {
    if (posts[side] == DEPTH) {
      return;
    }
    long token = (long) side * DEPTH + posts[side]++;
    long qp = pairs[side / 2];
    Opcode opcode = side % 2 == 0 ? Opcode.of(next() % Opcode.RECEIVE.ordinal()) : Opcode.RECEIVE;
    boolean atomic = opcode == Opcode.COMPARE_AND_SWAP || opcode == Opcode.FETCH_AND_ADD;
    int length = atomic ? Long.BYTES : next() * 7;
    int flags =
        opcode == Opcode.SEND || opcode == Opcode.WRITE
            ? SendBatch.IMMEDIATE | SendBatch.FENCED
            : SendBatch.FENCED;
    int segments = atomic || length == 0 ? Math.min(length, 1) : 2;
    requests.setSize(1);
    requests.setRequest(0, token, opcode, (next() & flags) | SendBatch.SIGNALLED, length, segments);
    // Each range touches a guard, so that one byte too many shows.
    int head = segments == 2 ? length / 2 : length;
    requests.setSegment(0, 0, region.address(), head, region.key());
    requests.setSegment(
        0, 1, region.address() + REGION_BYTES - (length - head), length - head, region.key());
    VerbsRegion remote = Regions.describe(region.handle(), REGION_BYTES - length, length);
    requests.setRemote(0, remote.address(), Integer.toUnsignedLong(remote.rkey()));
    outstanding.put(token, length);
    if (opcode == Opcode.RECEIVE) {
      WorkRings.postReceives(Words.load(qp, Qp.RECEIVE_RING), requests);
    } else {
      WorkRings.stageSends(qp, requests);
      WorkRings.publishSends(qp, requests.size());
      transport.schedule.doorbells.ring(qp);
    }
  }

  private byte[] changed(byte[] original) {
    int edits = next();
    byte[] bytes =
        Arrays.copyOf(
            original, Math.max(1, original.length + (edits % 4 == 3 ? 4 * (byte) next() : 0)));
    for (int left = edits / 4 % 4; left > 0; left--) {
      bytes[next() % Math.min(HEADER_BYTES, bytes.length)] += (byte) next();
    }
    return bytes;
  }

  /**
   * Any opcode, near the sequence number that is due, with the good key and a range near the end.
   */
  private byte[] forged() {
    long qp = pairs[next() % pairs.length];
    int opcode = next() % 24;
    boolean answer = opcode >= Packet.OP_READ_RESPONSE_FIRST && opcode <= Packet.OP_ATOMIC_RESPONSE;
    int psn =
        (int) Words.load(qp, answer ? Qp.UNACKED_SEQUENCE : Qp.EXPECTED_PSN) + (byte) next() / 16;
    VerbsRegion remote = Regions.describe(region.handle(), REGION_BYTES - 4L * next(), 0);
    byte[] rest = Datagrams.remote(remote.address(), remote.rkey(), 4 * next(), 2 * MTU);
    if (answer) {
      rest[0] = (byte) next();
    }
    int[] lengths = {0, 4, 12, 16, 28, MTU, MTU + 4, MTU + 16};
    int length = next();
    return Datagrams.packet(
        opcode,
        (int) Words.load(qp, Qp.NUMBER),
        psn,
        Arrays.copyOf(rest, length < 128 ? lengths[length % lengths.length] : next()));
  }

  private void deliver(byte[] bytes, boolean seal) {
    IN.put(0, bytes);
    if (seal && bytes.length >= Packet.BTH_BYTES + Packet.ICRC_BYTES) {
      crc.seal(0, bytes.length, self, self, 0);
    }
    transport.receive(packet, 0, bytes.length, self, 0, bytes.length % 8 == 0, now);
  }

  private void transmit() {
    transport.transmit(now);
    for (int i = 0; i < outbox.batchCount(); i++) {
      Outbox.GsoBatch batch = outbox.batch(i);
      assertTrue(batch.bytes <= MTU + Packet.MAX_OVERHEAD, "a packet exceeds the MTU");
      for (int at = 0; at <= batch.bytes - Long.BYTES; at++) {
        assertNotEquals(guard, OUT.getLong(batch.offset + at), "a guard was sent");
      }
      byte[] bytes = new byte[batch.bytes];
      OUT.get(batch.offset, bytes);
      wire.add(bytes);
    }
    outbox.clear();
  }

  private static boolean isGuard(int offset) {
    return offset < GUARD_BYTES || offset >= GUARD_BYTES + REGION_BYTES;
  }

  private int next() {
    return script.hasRemaining() ? Byte.toUnsignedInt(script.get()) : 0;
  }

  private int end(long token) {
    Integer length = outstanding.remove(token);
    assertNotNull(length, "completed twice, or never posted");
    assertFalse(token % DEPTH > 0 && outstanding.containsKey(token - 1), "completed out of order");
    return length;
  }

  @Override
  public void sent(long token) {
    end(token);
    successes++;
  }

  @Override
  public void received(long token, int queuePair, Opcode opcode, int length, long immediate) {
    assertTrue(length <= end(token) || opcode == Opcode.RECEIVE_WRITE, "a receive overflowed");
    successes++;
  }

  /** The manager flushes those before a failure, so it may come out of turn. */
  @Override
  public void failed(long token, int queuePair, Status status) {
    assertNotNull(outstanding.remove(token), "completed twice, or never posted");
  }

  @Override
  public void close() {
    holdings.close();
  }
}
