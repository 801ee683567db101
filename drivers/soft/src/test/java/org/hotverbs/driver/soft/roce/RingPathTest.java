package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.IntStream;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.shm.Attachment;
import org.hotverbs.driver.soft.shm.RingReader;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.shm.SharedRing;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.QueuePairSpec;
import org.hotverbs.spi.Registration;
import org.hotverbs.spi.Requests;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Two queue pairs of one transport, joined by a ring, with no thread and a clock that is stepped.
 */
class RingPathTest implements CompletionSink {
  private static final int DEPTH = 64;
  private static final int SLOT = 200_000;
  private static final int GUARD = 128 << 10;
  private static final byte UNTOUCHED = 0x5a;
  private static final long TIMEOUT_NANOS = 4096L << 14;

  private final Holdings holdings = Holdings.create();
  private final DeviceState state = new DeviceState();
  private final ByteBuffer out = ByteBuffer.allocateDirect(Outbox.BYTES);
  private final RingWriter writer = new RingWriter(holdings.allocate(RingWriter.BYTES), ring -> {});
  private final Outbox outbox = new Outbox(state, out, writer, () -> true);
  private final Transport transport = new Transport(state, outbox);
  private final RingReader reader =
      new RingReader(
          state, transport, () -> true, ring -> store(state.root(), Root.INBOUND_RINGS, 0));
  private final long mapping = holdings.allocate(SharedRing.BYTES);
  private final long inbound = holdings.allocate(Attachment.BYTES);
  private final ByteBuffer source = ByteBuffer.allocateDirect(2 * SLOT);
  private final ByteBuffer target = ByteBuffer.allocateDirect(DEPTH * SLOT + GUARD);
  private final Requests requests = new Requests(1, 1);
  private final List<String> done = new ArrayList<>();
  private final long[] pairs = new long[2];
  private Registration from;
  private Registration to;
  private long cq;
  private long now = 1;

  @BeforeEach
  void connect() {
    Random random = new Random(1);
    byte[] bytes = new byte[source.capacity()];
    random.nextBytes(bytes);
    source.put(0, bytes);
    bytes = new byte[target.capacity()];
    Arrays.fill(bytes, UNTOUCHED);
    target.put(0, bytes);

    state.create(holdings, GidAddress.of(InetAddress.getLoopbackAddress()), 4000, 4096, 1 << 20);
    from =
        transport.regions.add(
            1, Raw.addressOf(source), source.capacity(), Regions.LOCAL_READ, random);
    to = transport.regions.add(1, Raw.addressOf(target), DEPTH * SLOT, Regions.LOCAL_WRITE, random);
    cq = transport.completions.create(4 * DEPTH);
    QueuePairSpec spec = new QueuePairSpec(cq, cq, OptionalLong.empty(), DEPTH, DEPTH, 1, 256);
    Arrays.setAll(pairs, i -> transport.queuePairs.create(1, spec, random));

    long outbound = holdings.allocate(Attachment.BYTES);
    store(outbound, Attachment.MAPPING, mapping);
    store(outbound, Attachment.IN_USE, 1);
    store(inbound, Attachment.MAPPING, mapping);
    Attachment.setPeer(inbound, new Endpoint().setToDevice(state));
    store(state.root(), Root.INBOUND_RINGS, inbound);
    for (int i = 0; i < pairs.length; i++) {
      transport.queuePairs.connect(
          pairs[i],
          transport.queuePairs.endpoint(pairs[1 - i]),
          ConnectOptions.builder().ackTimeout(14).build(),
          0);
      store(pairs[i], Qp.OUTBOUND_RING, outbound);
    }
  }

  @AfterEach
  void close() {
    holdings.close();
  }

  private void post(int end, int offset, int length, int flags) {
    requests.setSize(1);
    requests.setRequest(0, offset, Opcode.SEND, SendBatch.SIGNALLED | flags, length, 1);
    requests.setSegment(0, 0, from.address() + offset, length, from.key());
    WorkRings.stageSends(pairs[end], requests);
    WorkRings.publishSends(pairs[end], 1);
  }

  private void receive(int end, int slot, int length) {
    requests.setSize(1);
    requests.setRequest(0, slot, Opcode.RECEIVE, 0, length, 1);
    requests.setSegment(0, 0, to.address() + (long) slot * SLOT, length, to.key());
    WorkRings.postReceives(load(pairs[end], Qp.RECEIVE_RING), requests);
  }

  private void send(int end) {
    transport.sendAtOnce(pairs[end], now);
    writer.flush();
  }

  /** Runs until nothing moves any more, and returns the completions since the last time. */
  private List<String> settle() {
    do {
      transport.transmit(now);
      writer.flush();
      outbox.clear();
    } while (reader.deliver(now, now));
    CompletionRings.poll(cq, this, 4 * DEPTH);
    List<String> taken = List.copyOf(done);
    done.clear();
    return taken;
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void shortAndLongSendsArriveWholeAndInOrder(int seed) {
    Random random = new Random(seed);
    long packets = 0;
    for (int round = 0; round < 100; round++) {
      int end = random.nextInt(2);
      int[] lengths = new int[1 + random.nextInt(random.nextBoolean() ? 2 : DEPTH)];
      List<String> expected = new ArrayList<>();
      for (int i = 0; i < lengths.length; i++) {
        int kind = random.nextInt(20);
        lengths[i] =
            kind == 0
                ? 1 + random.nextInt(SLOT - 1)
                : kind == 1 ? 4096 * (1 + random.nextInt(40)) : 1 + random.nextInt(300);
        packets += Psn.packets(lengths[i], 4096);
        target.put(i * SLOT + lengths[i], UNTOUCHED);
        receive(1 - end, i, SLOT);
        post(end, i, lengths[i], lengths[i] <= 256 && random.nextBoolean() ? SendBatch.INLINE : 0);
        expected.add("received " + i + " " + lengths[i]);
      }
      send(end);
      List<String> completions = settle();

      assertEquals(
          expected, completions.stream().filter(line -> line.startsWith("received")).toList());
      assertEquals(
          IntStream.range(0, lengths.length).mapToObj(i -> "sent " + i).toList(),
          completions.stream().filter(line -> !line.startsWith("received")).toList());
      for (int i = 0; i < lengths.length; i++) {
        assertEquals(source.slice(i, lengths[i]), target.slice(i * SLOT, lengths[i]));
        assertEquals(UNTOUCHED, target.get(i * SLOT + lengths[i]));
      }
    }
    Map<String, Long> counters = state.counters();
    assertEquals(0, counters.get("retransmitted_packets"));
    assertEquals(counters.get("shm_sent_packets"), counters.get("shm_received_packets"));
    assertTrue(counters.get("shm_sent_packets") > packets);
    assertEquals(0, load(state.root(), Root.CHARGED));
  }

  @ParameterizedTest
  @CsvSource({"0, 4108", "1, 65548"})
  void aRecordHoldsARunOnlyIfItsReaderTakesRuns(int takesRuns, int recordBytes) {
    store(mapping, SharedRing.TAKES_RUNS, takesRuns);
    post(0, 0, 100_000, 0);
    send(0);
    assertEquals(recordBytes, Raw.getInt(mapping + SharedRing.RECORDS));
  }

  @Test
  void aShortReplyCarriesTheAcknowledgement() {
    for (int end = 0; end < 2; end++) {
      receive(1 - end, 0, 64);
      post(end, 0, 64, 0);
      send(end);
      settle(); // The first acknowledgement says that the next may be carried.
      receive(1 - end, 0, 64);
    }
    post(0, 1, 64, 0);
    send(0);
    reader.deliver(now, now);
    post(1, 2, 64, 0);
    send(1);
    reader.deliver(now, now);
    CompletionRings.poll(cq, this, DEPTH);
    assertEquals(List.of("received 0 64", "sent 1", "received 0 64"), done);
  }

  @Test
  void aShortSendWaitsForItsReceive() {
    post(0, 7, 64, 0);
    send(0);
    assertEquals(List.of(), settle());
    receive(1, 0, 64);
    now += TIMEOUT_NANOS;
    assertEquals(List.of("received 0 64", "sent 7"), settle());
  }

  @ParameterizedTest
  @CsvSource({
    "short, 'LOCAL_LENGTH_ERROR 0, REMOTE_INVALID_REQUEST 7'",
    "target, 'LOCAL_PROTECTION_ERROR 0, REMOTE_OPERATION_ERROR 7'",
    "source, LOCAL_PROTECTION_ERROR 7"
  })
  void aShortSendTouchesNoMemoryThatItMayNot(String fault, String completions) {
    receive(1, 0, fault.equals("short") ? 63 : 64);
    post(0, 7, 64, 0);
    if (!fault.equals("short")) {
      transport.regions.remove((fault.equals("target") ? to : from).handle());
    }
    send(0);
    assertEquals(completions, String.join(", ", settle()));
    assertEquals(UNTOUCHED, target.get(0));
  }

  @Test
  void aSendThatWasTimedByAStaleClockGetsItsWholeTimeout() {
    transport.schedule.timers.setClockIsStale(true);
    post(0, 0, 64, 0);
    send(0);
    transport.schedule.timers.setClockIsStale(false);

    for (int timeouts = 0; timeouts < 2; timeouts++) {
      now += 100 * TIMEOUT_NANOS;
      transport.transmit(now);
      assertEquals(timeouts, state.counters().get("ack_timeouts"));
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aChangedRecordWritesNothingPastItsReceive(int seed) {
    Random random = new Random(seed);
    int room = seed % 2 == 0 ? 1 + random.nextInt(300) : 4096 * random.nextInt(1, 20);
    store(mapping, SharedRing.TAKES_RUNS, 1);
    receive(1, 0, room);
    post(0, 0, room + random.nextInt(2), 0);
    send(0);
    // The length, the opcode, the padding, or any other byte of the headers.
    int[] places = {0, 1, 4, 5, random.nextInt(20)};
    Raw.putByte(
        mapping + SharedRing.RECORDS + places[random.nextInt(places.length)],
        random.nextInt(random.nextBoolean() ? 32 : 256));
    settle();

    for (int at = room; at < room + GUARD; at++) {
      assertEquals(UNTOUCHED, target.get(at));
    }
  }

  static IntStream seeds() {
    return IntStream.range(0, 100);
  }

  @Override
  public void sent(long token) {
    done.add("sent " + token);
  }

  @Override
  public void received(long token, int queuePair, Opcode opcode, int length, long immediate) {
    done.add("received " + token + " " + length);
  }

  @Override
  public void failed(long token, int queuePair, Status status) {
    done.add(status + " " + token);
  }
}
