package org.hotverbs.driver.soft;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.hotverbs.driver.soft.Host.Done;
import org.hotverbs.driver.soft.Host.Memory;
import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.spi.CompletionSink;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransportTest {
  private static final int[] SIZES = {
    0, 1, 63, 1023, 1024, 1025, 4096, 4097, 16 * 1024, 17 * 1024 + 3, 70_000
  };
  private static final int SLOT = 72 * 1024;
  private static final int ROUND = 12;

  Host a = new Host(sharesMemory());
  Host b = new Host(sharesMemory());
  private long qa;
  private long qb;

  boolean sharesMemory() {
    return false;
  }

  @AfterEach
  void close() {
    a.close();
    b.close();
  }

  private void replaceHosts(String address, RandomGenerator random, int socketBuffer) {
    close();
    a = new Host(address, random, socketBuffer, sharesMemory());
    b = new Host(address, random, socketBuffer, sharesMemory());
  }

  void connect(ConnectOptions options) {
    connect(b.port(), a.port(), options);
  }

  private void connect(int portOfB, int portOfA, ConnectOptions options) {
    qa = a.queuePair();
    qb = b.queuePair();
    a.connect(qa, b.endpoint(qb), portOfB, options);
    b.connect(qb, a.endpoint(qa), portOfA, options);
  }

  /** Posts rounds of random requests, and checks every byte, result and completion. */
  void exchange(long seed, int rounds, Runnable midRound) {
    Random random = new Random(seed);
    Memory here = a.memory(ROUND * SLOT);
    Memory there = b.memory(ROUND * SLOT);
    Memory word = b.memory(8);
    long atomics = 0;
    for (int round = 0; round < rounds; round++) {
      here.randomized(random.nextLong());
      there.randomized(random.nextLong());
      List<Runnable> checks = new ArrayList<>();
      List<Integer> completing = new ArrayList<>();
      for (int i = 0; i < ROUND; i++) {
        int token = i;
        int offset = i * SLOT;
        Opcode opcode = Opcode.of(random.nextInt(5));
        boolean signalled = i == ROUND - 1 || random.nextBoolean();
        int flags = signalled ? SendBatch.SIGNALLED : 0;
        if (opcode == Opcode.COMPARE_AND_SWAP || opcode == Opcode.FETCH_AND_ADD) {
          long before = atomics++;
          a.post(
              qa,
              token,
              opcode,
              flags,
              here,
              offset,
              8,
              word,
              opcode == Opcode.FETCH_AND_ADD ? 1 : atomics);
          checks.add(() -> assertEquals(before, here.bytes().getLong(offset)));
        } else {
          int length = SIZES[random.nextInt(SIZES.length)];
          boolean immediate = opcode != Opcode.READ && random.nextBoolean();
          flags |=
              (immediate ? SendBatch.IMMEDIATE : 0)
                  | (opcode != Opcode.READ && length <= 64 && random.nextBoolean()
                      ? SendBatch.INLINE
                      : 0);
          if (opcode == Opcode.SEND || immediate) {
            b.receive(qb, token, there, offset, SLOT);
            Done expected =
                new Done(
                    token,
                    Status.SUCCESS,
                    opcode == Opcode.SEND ? Opcode.RECEIVE : Opcode.RECEIVE_WRITE,
                    length,
                    immediate ? 0xcafe0000L + token : Completions.NO_IMMEDIATE);
            checks.add(() -> assertEquals(expected, b.next()));
          }
          ByteBuffer data =
              ByteBuffer.allocate(length)
                  .put(0, (opcode == Opcode.READ ? there : here).bytes(), offset, length);
          a.post(qa, token, opcode, flags, here, offset, length, there, 0xcafe0000L + token);
          checks.add(
              () ->
                  assertEquals(
                      data,
                      (opcode == Opcode.READ ? here : there).bytes().slice(offset, length),
                      opcode + " of " + length));
        }
        if (signalled) {
          completing.add(token);
        }
      }
      midRound.run();
      completing.forEach(token -> a.expect(token, Status.SUCCESS));
      checks.forEach(Runnable::run);
      assertEquals(atomics, word.bytes().getLong(0));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "::1"})
  void movesEveryKindOfRequest(String address) throws IOException {
    assumeTrue(
        NetworkInterface.getByInetAddress(InetAddress.getByName(address)) != null,
        "this host has no " + address);
    replaceHosts(address, new SecureRandom(), 4 << 20);
    connect(Host.DEFAULTS);
    exchange(1, 30, () -> {});
    assertEquals(
        0,
        a.counter("icrc_errors")
            + b.counter("icrc_errors")
            + b.counter("out_of_sequence_requests"));
  }

  @ParameterizedTest
  @CsvSource({"1, 1, 16", "2, 2, 16", "3, 2, 1", "4, 3, 4"})
  void survivesLossReorderingRepeatsAndDamage(long seed, int faultPercent, int readDepth)
      throws IOException {
    try (Relay relay = new Relay(a.port(), b.port(), seed, faultPercent)) {
      connect(
          relay.port(),
          relay.port(),
          ConnectOptions.builder().mtu(1024).ackTimeout(12).readDepth(readDepth).build());
      exchange(seed, 20, () -> {});
    }
    assertTrue(
        a.counter("retransmitted_packets") > 0
            && b.counter("duplicate_requests") > 0
            && b.counter("icrc_errors") > 0);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 40, 90})
  void sequenceNumbersWrap(int beforeWrap) throws IOException {
    replaceHosts(
        "127.0.0.1",
        new RandomGenerator() {
          private final Random random = new Random(beforeWrap);

          @Override
          public long nextLong() {
            return random.nextLong();
          }

          @Override
          public int nextInt(int bound) {
            return bound - beforeWrap;
          }
        },
        4 << 20);
    try (Relay relay = new Relay(a.port(), b.port(), beforeWrap, 2)) {
      connect(
          relay.port(), relay.port(), ConnectOptions.builder().mtu(1024).ackTimeout(12).build());
      assertEquals((1 << 24) - beforeWrap, a.endpoint(qa).psn());
      exchange(beforeWrap, 4, () -> {});
    }
  }

  @Test
  void handsOverInTheMiddleOfLossyTraffic() throws IOException {
    try (Relay relay = new Relay(a.port(), b.port(), 5, 1)) {
      connect(
          relay.port(), relay.port(), ConnectOptions.builder().mtu(1024).ackTimeout(12).build());
      VerbsEndpoint before = a.endpoint(qa);
      exchange(
          5,
          25,
          () -> {
            a.swap();
            b.swap();
          });
      assertEquals(before, a.endpoint(qa));
    }
  }

  @Test
  void manyBusyQueuePairsDoNotOverrunASmallSocketBuffer() {
    replaceHosts("127.0.0.1", new SecureRandom(), 208 * 1024);
    Memory here = a.memory(SLOT);
    Memory there = b.memory(SLOT);
    long[] queuePairs = new long[1024];
    for (int i = 0; i < queuePairs.length; i++) {
      connect(Host.DEFAULTS);
      queuePairs[i] = qa;
    }
    for (long qp : queuePairs) {
      a.post(qp, 1, Opcode.WRITE, here, 0, SLOT, there);
      a.post(qp, 1, Opcode.READ, here, 0, SLOT, there);
    }
    for (int i = 0; i < 2 * queuePairs.length; i++) {
      a.expect(1, Status.SUCCESS);
    }
    assertEquals(0, b.counter("out_of_sequence_requests"));
  }

  @Test
  void aSendWaitsForItsReceive() {
    connect(Host.DEFAULTS);
    Memory here = a.memory(SLOT).randomized(1);
    Memory there = b.memory(SLOT);
    a.post(qa, 1, Opcode.SEND, here, 0, SLOT, null);
    await().until(() -> a.counter("rnr_naks_received") > 10);
    b.receive(qb, 2, there, 0, SLOT);
    a.expect(1, Status.SUCCESS);
    b.expect(2, Status.SUCCESS);
    assertEquals(here.bytes(), there.bytes());
  }

  @Test
  void aSendGivesUpAfterItsRnrRetries() {
    connect(ConnectOptions.builder().rnrRetries(3).build());
    a.post(qa, 1, Opcode.SEND, a.memory(8), 0, 8, null);
    a.expect(1, Status.RECEIVER_NOT_READY);
    assertEquals(4, a.counter("rnr_naks_received"));
  }

  @Test
  void aSilentPeerExhaustsTheRetriesOfAnUnsignalledRequest() {
    connect(ConnectOptions.builder().ackTimeout(1).retries(2).build());
    b.session.halt(qb);
    a.post(qa, 1, Opcode.SEND, 0, a.memory(8), 0, 8, null, 0);
    a.expect(1, Status.RETRIES_EXCEEDED);
    assertEquals(3, a.counter("sent_packets"));
  }

  @Test
  void bytesAreCountedWithTheirHeadersAtBothEnds() {
    connect(ConnectOptions.builder().ackTimeout(22).build());
    int data = 3 * 4096;
    a.post(qa, 1, Opcode.WRITE, a.memory(data), 0, data, b.memory(data));
    a.expect(1, Status.SUCCESS);
    int framing = Packet.BTH_BYTES + Packet.ICRC_BYTES;
    int remoteAddressHeader = 16;
    int ackHeader = 4;
    assertEquals(data + 3 * framing + remoteAddressHeader, a.counter("sent_bytes") + crcsSaved(a));
    assertEquals(a.counter("sent_bytes"), b.counter("received_bytes"));
    assertEquals(
        b.counter("sent_packets") * (framing + ackHeader), b.counter("sent_bytes") + crcsSaved(b));
    await().until(() -> a.counter("received_bytes") == b.counter("sent_bytes"));
  }

  private static long crcsSaved(Host host) {
    return host.counter("shm_sent_packets") * Packet.ICRC_BYTES;
  }

  @Test
  void anAnswerThatWaitsBehindOtherPacketsCausesNoTimeout() throws IOException {
    connect(ConnectOptions.builder().ackTimeout(17).retries(0).build());
    Memory there = b.memory(8);
    b.session.pause();
    a.post(qa, 1, Opcode.WRITE, a.memory(8), 0, 8, there);
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .until(() -> a.counter("sent_packets") == 1);
    a.session.pause();
    long overdue = System.nanoTime() + 550_000_000;
    try (DatagramSocket noise = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
      for (int i = 0; i < 40; i++) {
        noise.send(new DatagramPacket(new byte[2], 2, noise.getLocalAddress(), a.port()));
      }
    }
    b.session.resume();
    await().until(() -> b.counter("sent_packets") == 1 && System.nanoTime() > overdue);
    a.session.resume();
    a.expect(1, Status.SUCCESS);
  }

  @Test
  void aFencedWriteSendsWhatAnEarlierReadFetched() {
    connect(Host.DEFAULTS);
    Memory here = a.memory(SLOT);
    Memory source = b.memory(SLOT).randomized(1);
    Memory copy = b.memory(SLOT);
    b.session.pause();
    a.post(qa, 1, Opcode.READ, 0, here, 0, SLOT, source, 0);
    a.post(qa, 2, Opcode.WRITE, SendBatch.SIGNALLED | SendBatch.FENCED, here, 0, SLOT, copy, 0);
    b.session.resume();
    a.expect(2, Status.SUCCESS);
    assertEquals(source.bytes(), copy.bytes());
  }

  @Test
  void aShortReceiveFailsBothEnds() {
    connect(Host.DEFAULTS);
    Memory there = b.memory(8192);
    b.receive(qb, 2, there, 0, 5000);
    a.post(qa, 1, Opcode.SEND, a.memory(5001).randomized(1), 0, 5001, null);
    a.expect(1, Status.REMOTE_INVALID_REQUEST);
    b.expect(2, Status.LOCAL_LENGTH_ERROR);
    assertEquals(0, there.bytes().getLong(5000));
  }

  @Test
  void memoryIsNotTouchedAfterItsDeregistration() {
    connect(Host.DEFAULTS);
    Memory there = b.memory(64);
    b.receive(qb, 2, there, 0, 64);
    b.session.deregister(there.local().handle());
    a.post(qa, 1, Opcode.SEND, a.memory(64).randomized(1), 0, 64, null);
    a.expect(1, Status.REMOTE_OPERATION_ERROR);
    b.expect(2, Status.LOCAL_PROTECTION_ERROR);
    assertEquals(ByteBuffer.allocate(64), there.bytes());
  }

  @Test
  void aLocalFailureWaitsForEarlierRequests() {
    connect(Host.DEFAULTS);
    Memory closed = a.memory(64);
    Memory there = b.memory(64);
    a.session.deregister(closed.local().handle());
    b.session.pause();
    a.post(qa, 1, Opcode.WRITE, a.memory(64), 0, 64, there);
    a.post(qa, 2, Opcode.WRITE, closed, 0, 64, there);
    b.session.resume();
    a.expect(1, Status.SUCCESS);
    a.expect(2, Status.LOCAL_PROTECTION_ERROR);
  }

  @Test
  void aReadOnlyBufferIsNeverWritten() {
    connect(Host.DEFAULTS);
    ByteBuffer readOnly = ByteBuffer.allocateDirect(64).asReadOnlyBuffer();
    assertThrows(
        IllegalArgumentException.class,
        () -> a.register(a.context, readOnly, Set.of(Access.REMOTE_WRITE)));
    a.post(
        qa,
        1,
        Opcode.READ,
        a.register(a.context, readOnly, Set.of()),
        0,
        64,
        b.memory(64).randomized(1));
    a.expect(1, Status.LOCAL_PROTECTION_ERROR);
    assertEquals(ByteBuffer.allocate(64), readOnly);
  }

  @Test
  void keysSurviveTheGrowthOfTheirTable() {
    connect(Host.DEFAULTS);
    Memory here = a.memory(8).randomized(1);
    List<Memory> regions = Stream.generate(() -> b.memory(8)).limit(600).toList();
    for (int i = 0; i < regions.size(); i += 2) {
      b.session.deregister(regions.get(i).local().handle());
    }
    for (int i = 1; i < regions.size(); i += 2) {
      a.post(qa, i, Opcode.WRITE, here, 0, 8, regions.get(i));
      a.expect(i, Status.SUCCESS);
      assertEquals(here.bytes(), regions.get(i).bytes());
    }
    a.post(qa, 0, Opcode.WRITE, here, 0, 8, regions.get(0));
    a.expect(0, Status.REMOTE_ACCESS_ERROR);
  }

  @Test
  void postsPollsAndTheProgressThreadsAllocateNothing() {
    connect(Host.DEFAULTS);
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    long[] ids =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().startsWith("hotverbs-soft"))
            .mapToLong(Thread::getId)
            .toArray();
    assertEquals(2, ids.length);
    Memory here = a.memory(SLOT);
    Memory there = b.memory(SLOT);
    CompletionSink sink =
        new CompletionSink() {
          @Override
          public void sent(long token) {}

          @Override
          public void received(
              long token, int queuePair, Opcode opcode, int length, long immediate) {}

          @Override
          public void failed(long token, int queuePair, Status status) {
            throw new AssertionError(status);
          }
        };
    Runnable wakeup = () -> {};
    // The JIT allocates now and then on a thread's behalf, so one clean round is the proof.
    long allocated = -1;
    for (int round = 0; round < 20 && allocated != 0; round++) {
      allocated = 0;
      for (long id : ids) {
        allocated -= threads.getThreadAllocatedBytes(id);
      }
      long own = -threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 1000; i++) {
        Opcode opcode = Opcode.of(i % 5);
        if (opcode == Opcode.SEND) {
          b.receive(qb, 0, there, 0, SLOT);
          b.session.arm(b.cq, wakeup);
        }
        a.post(qa, 0, opcode, here, 0, i % 5 < 3 ? 9000 : 8, there);
        while (a.session.poll(a.cq, sink, 1, true) == 0) {
          Thread.onSpinWait();
        }
        if (opcode == Opcode.SEND) {
          assertEquals(1, b.session.poll(b.cq, sink, 1, true));
        }
      }
      own += threads.getCurrentThreadAllocatedBytes();
      for (long id : ids) {
        allocated += threads.getThreadAllocatedBytes(id);
      }
      allocated += own;
    }
    assertEquals(0, allocated);
  }
}
