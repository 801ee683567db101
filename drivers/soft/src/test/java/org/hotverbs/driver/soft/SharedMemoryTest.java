package org.hotverbs.driver.soft;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.hotverbs.driver.soft.Host.Memory;
import org.hotverbs.driver.soft.shm.Attachment;
import org.hotverbs.driver.soft.shm.Attachments;
import org.hotverbs.driver.soft.shm.Rendezvous;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.shm.SharedRing;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Words;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Status;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How rings come and go, and what a peer that misbehaves can do with them. */
class SharedMemoryTest {
  private static final int BYTES = 100_000;
  private static final ConnectOptions PATIENT = ConnectOptions.builder().ackTimeout(22).build();

  private final List<Host> hosts = new ArrayList<>();

  /** A connection, with memory at both ends. */
  private record Pair(Host from, long qp, Host to, long peerQp, Memory here, Memory there) {
    static Pair of(Host from, Host to, ConnectOptions options) {
      long qp = from.queuePair();
      long peerQp = to.queuePair();
      from.connect(qp, to.endpoint(peerQp), to.port(), options);
      to.connect(peerQp, from.endpoint(qp), from.port(), options);
      return new Pair(from, qp, to, peerQp, from.memory(BYTES), to.memory(BYTES));
    }

    void write(long seed) {
      from.post(qp, seed, Opcode.WRITE, here.randomized(seed), 0, BYTES, there);
      from.expect(seed, Status.SUCCESS);
      assertEquals(here.bytes(), there.bytes());
    }

    Pair onRings() {
      await()
          .until(
              () -> {
                write(0);
                return RingWriter.carries(qp) && RingWriter.carries(peerQp);
              });
      return this;
    }

    long mapping() {
      return Words.load(Words.load(qp, Qp.OUTBOUND_RING), Attachment.MAPPING);
    }

    void destroy() {
      from.session.halt(qp);
      from.session.destroyQueuePair(qp);
    }
  }

  private Host host(boolean sharesMemory) {
    Host host = new Host(sharesMemory);
    hosts.add(host);
    return host;
  }

  private void kill(Host host) {
    hosts.remove(host);
    host.close(); // As at a process's end, the peer is told nothing.
  }

  private static long mappedRings() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.contains("memfd:hotverbs-ring"))
        .count();
  }

  @AfterEach
  void nothingStaysMapped() throws IOException {
    hosts.forEach(Host::close);
    assertEquals(0, mappedRings());
  }

  @Test
  void trafficMovesToTheRingsInOrderAndWakesAReaderThatSleeps() {
    Pair pair = Pair.of(host(true), host(true), PATIENT).onRings();
    long byUdp = pair.from.counter("sent_packets") - pair.from.counter("shm_sent_packets");
    for (int i = 0; i < 40; i++) { // Several times round the ring.
      await()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(1))
          .until(() -> Raw.getLongVolatile(pair.mapping() + SharedRing.SLEEPING) == 1);
      pair.write(i);
    }
    assertEquals(byUdp, pair.from.counter("sent_packets") - pair.from.counter("shm_sent_packets"));
    assertEquals(0, pair.from.counter("retransmitted_packets"));
    assertEquals(0, pair.to.counter("malformed_packets"));
  }

  @ParameterizedTest
  @CsvSource({"false, true", "true, false"})
  void eitherEndCanTurnItOff(boolean first, boolean second) throws IOException {
    Pair.of(host(first), host(second), PATIENT).write(1);
    assertEquals(0, mappedRings());
  }

  @Test
  void queuePairsShareARingWhichGoesWithTheLast() throws IOException {
    Pair first = Pair.of(host(true), host(true), PATIENT).onRings();
    Pair second = Pair.of(first.from, first.to, PATIENT);
    assertEquals(4, mappedRings());
    first.destroy();
    second.write(1);
    second.destroy();
    await().until(() -> mappedRings() == 2);
  }

  @Test
  void aDeadPeersRingsGoWithTheLastQueuePairToIt() throws IOException {
    Pair pair = Pair.of(host(true), host(true), Host.DEFAULTS).onRings();
    kill(pair.to);
    pair.from.post(pair.qp, 1, Opcode.WRITE, pair.here, 0, BYTES, pair.there);
    pair.from.expect(1, Status.RETRIES_EXCEEDED);
    pair.destroy();
    assertEquals(0, mappedRings());
  }

  @Test
  void aNewDeviceAtADeadOnesAddressGetsNewRings() {
    Pair old = Pair.of(host(true), host(true), PATIENT).onRings();
    kill(old.to);
    Host next = new Host(old.to.port());
    hosts.add(next);
    Pair fresh = Pair.of(old.from, next, PATIENT).onRings();
    assertNotEquals(Words.load(old.qp, Qp.OUTBOUND_RING), Words.load(fresh.qp, Qp.OUTBOUND_RING));
  }

  @ParameterizedTest
  @CsvSource({"false, false", "true, false", "false, true", "true, true"})
  void aDeadPeersRingsGoAtOnce(boolean afterOurClose, boolean afterASwap) {
    Pair pair = Pair.of(host(true), host(true), PATIENT).onRings();
    if (afterOurClose) {
      pair.destroy();
    }
    if (afterASwap) {
      pair.from.swap();
    }
    kill(pair.to);
    await().until(() -> mappedRings() == 0);
  }

  @Test
  void aDeadPeersRingsGoUnderSteadyPolling() throws IOException {
    Pair pair = Pair.of(host(true), host(true), PATIENT).onRings();
    kill(pair.to);
    long deadline = System.nanoTime() + Host.PATIENCE.toNanos();
    do {
      assertTrue(System.nanoTime() < deadline, "rings are still mapped");
      for (int i = 0; i < 100_000; i++) {
        pair.from.session.poll(pair.from.cq, pair.from, 1, true);
      }
    } while (mappedRings() != 0);
  }

  @Test
  void peersThatHaveGoneDoNotCountTowardsTheLimit() {
    Host hub = host(true);
    for (int i = 0; i < Attachments.MAX_RINGS; i++) {
      kill(Pair.of(hub, host(true), PATIENT).to);
    }
    Pair.of(hub, host(true), PATIENT).onRings();
    assertEquals(0, hub.counter("shm_fallbacks"));
  }

  /** Each queue pair of another user's device leaves such a call behind. */
  @Test
  void callsThatOfferNothingDoNotFillTheBacklog() {
    Pair pair = Pair.of(host(true), host(true), PATIENT).onRings();
    Endpoint called = new Endpoint().setToPeer(pair.qp);
    for (int i = 0; i < 200; i++) {
      await()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(1))
          .ignoreException(RdmaException.class)
          .until(
              () -> {
                try (Holdings holdings = Holdings.create()) {
                  return Rendezvous.connect(holdings, called) != Rendezvous.NONE;
                }
              });
    }
  }

  @Test
  void anOfferIsTakenThoughItsSignalIsLost() {
    Pair pair = Pair.of(host(true), host(true), PATIENT).onRings();
    Endpoint called = new Endpoint().setToPeer(pair.qp);
    try (Holdings holdings = Holdings.create()) {
      long mapping =
          Rendezvous.sendRing(
              holdings,
              Rendezvous.connect(holdings, called),
              new Endpoint().set(called.prefix(), called.interfaceId(), 1));
      await().until(() -> Raw.getLongVolatile(mapping + SharedRing.ATTACHED) == 1);
      assertEquals(1, Raw.getLongVolatile(mapping + SharedRing.SLEEPING));
    }
  }

  @Test
  void aFrozenPeerHoldsUpOnlyItsOwnConnectionsAndCatchesUp() {
    Pair frozen = Pair.of(host(true), host(true), PATIENT).onRings();
    Pair other = Pair.of(frozen.from, host(true), PATIENT).onRings();
    frozen.to.session.pause();
    for (int i = 0; i < 30; i++) {
      frozen.from.post(frozen.qp, i, Opcode.WRITE, frozen.here, 0, BYTES, frozen.there);
    }
    for (int i = 100; i < 120; i++) {
      other.write(i);
    }
    frozen.to.session.resume();
    for (int i = 0; i < 30; i++) {
      frozen.from.expect(i, Status.SUCCESS);
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aRingFullOfRubbishIsLeftForUdp(long seed) {
    Pair pair = Pair.of(host(true), host(true), Host.DEFAULTS).onRings();
    Pair other = Pair.of(host(true), pair.to, PATIENT).onRings();
    byte[] rubbish = new byte[SharedRing.BYTES];
    new Random(seed).nextBytes(rubbish);
    Raw.putBytes(pair.mapping(), rubbish);
    other.write(1);
    await().until(() -> pair.to.counter("shm_errors") == 1);
    pair.write(2);
    pair.write(3);
    assertEquals(0, other.from.counter("retransmitted_packets"));
  }

  @Test
  void memoryThatCouldShrinkIsRefused() {
    Pair pair = Pair.of(host(true), host(true), PATIENT).onRings();
    Endpoint victim = new Endpoint().setToPeer(pair.qp);
    SharedLibrary libc = SharedLibrary.libc();
    try (Holdings holdings = Holdings.create();
        Scratch name = Scratch.of("unsealed")) {
      Endpoint own = new Endpoint().set(victim.prefix(), victim.interfaceId(), 70_000);
      int listener = Rendezvous.listen(holdings, own);
      int connection = Rendezvous.connect(holdings, own);
      int file =
          holdings.holdDescriptor((int) libc.function("memfd_create").call(name.address(), 3));
      libc.function("ftruncate").call(file, SharedRing.BYTES);
      Rendezvous.sendFile(connection, file, own);
      int accepted = Rendezvous.accept(holdings, listener);
      String message =
          assertThrows(RdmaException.class, () -> Rendezvous.receiveRing(holdings, accepted, own))
              .getMessage();
      assertTrue(message.contains("not a sealed ring"), message);
    }
  }

  @Test
  void peersBeyondTheLimitAreServedByUdpAndCounted() {
    Host hub = host(true);
    for (int i = 0; i <= Attachments.MAX_RINGS; i++) {
      Pair.of(hub, host(true), PATIENT).write(i);
    }
    await().until(() -> hub.counter("shm_fallbacks") == 2); // One for each direction.
  }
}
