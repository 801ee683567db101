package org.hotverbs.driver.libfabric;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntSupplier;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.driver.libfabric.fi.Endpoint;
import org.hotverbs.driver.libfabric.fi.Libfabric;
import org.hotverbs.driver.libfabric.fi.Offer;
import org.hotverbs.driver.libfabric.fi.Opening;
import org.hotverbs.driver.libfabric.state.Peer;
import org.hotverbs.driver.libfabric.state.Root;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.FabricEndpoint;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two devices, whose pairs share one connection of the provider's. */
class FaultsTest {
  private static final int MIB = 1 << 20;

  private final DeviceManager near = Providers.start(Providers.TCP);
  private final DeviceManager far = Providers.start(Providers.TCP);
  private final End here = End.open(near.defaultDevice(), 4 * MIB);
  private final End there = End.open(far.defaultDevice(), 4 * MIB);

  @AfterEach
  void close() {
    near.close();
    far.close();
  }

  private static void connect(End one, End other) {
    End.connect(one.queuePair(), other.queuePair(), End.patient().build());
  }

  private void passLongMessage() {
    byte[] sent = here.fill(0, 4 * MIB);
    there.receive(1, 0, 4 * MIB);
    here.post(new SendBatch().send(2, here.memory(), 0, 4 * MIB));
    here.expect(2, Opcode.SEND, 4 * MIB);
    there.expect(1, Opcode.RECEIVE, 4 * MIB);
    assertArrayEquals(sent, there.bytes(0, 4 * MIB));
  }

  @Test
  void onePairsBadKeyCostsAnotherNothing() {
    connect(here, there);
    for (int round = 0; round < 10; round++) {
      End culprit = End.open(near.defaultDevice(), MIB);
      End victim = End.open(far.defaultDevice(), MIB);
      connect(culprit, victim);
      // The key is good, but for a region of another context.
      culprit.post(
          new SendBatch().write(1, culprit.memory(), 0, MIB, culprit.reach(there.memory()), 0));

      passLongMessage();

      culprit.expect(1, Status.REMOTE_ACCESS_ERROR);
      await()
          .pollInterval(Duration.ofMillis(1))
          .until(() -> victim.queuePair().state() == QueuePair.State.FAILED);
    }
  }

  @Test
  void aPeerThatReadsNothingStopsNoOtherAndFailsInTime() throws Exception {
    connect(here, there);
    End waiting = End.open(near.defaultDevice(), 64 * MIB);
    try (Bare frozen = new Bare(waiting, ConnectOptions.builder().build())) {
      frozen.greet();
      waiting.post(new SendBatch().send(1, waiting.memory(), 0, 64 * MIB));

      passLongMessage();

      waiting.expect(1, Status.RETRIES_EXCEEDED);
      waiting.context().close();
      passLongMessage();
    }
  }

  @Test
  void whatWasSentBeforeThePeerConnectedIsSentAgain() {
    here.queuePair().connect(there.queuePair().address(), End.patient().build());
    there.receive(1, 0, 8);
    here.post(new SendBatch().send(2, here.memory(), 0, 8));
    await().until(() -> far.defaultDevice().counters(1).get("received_packets") > 0);

    there.queuePair().connect(here.queuePair().address(), End.patient().build());

    there.expect(1, Opcode.RECEIVE, 8);
    here.expect(2, Opcode.SEND, 8);
  }

  @Test
  void aSendOutwaitsItsRetriesWhileThePeerHasNoReceive() {
    End.connect(here.queuePair(), there.queuePair(), ConnectOptions.builder().retries(1).build());
    here.post(new SendBatch().send(2, here.memory(), 0, 8));
    await().until(() -> far.defaultDevice().counters(1).get("received_packets") > 4); // Probes.

    there.receive(1, 0, 8);

    here.expect(2, Opcode.SEND, 8);
  }

  /** A connected peer says whatever it likes, and knows the key of the middle of a buffer. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void aHostilePeerReachesNothingOutsideItsRegion(int seed) throws Exception {
    Random random = new Random(seed);
    ByteBuffer all = ByteBuffer.allocateDirect(3 * 4096);
    MemoryRegion open = there.context().register(all.slice(4096, 4096), Access.values());
    ByteBuffer descriptor = ByteBuffer.wrap(open.descriptor().toBytes());
    int[] edges = {0, 1, 8, 16, 4095, 4096, 4097, -1, Integer.MAX_VALUE, Integer.MIN_VALUE};
    IntSupplier edge = () -> edges[random.nextInt(random.nextBoolean() ? 4 : edges.length)];
    try (Bare hostile = new Bare(there, End.patient().build())) {
      for (int round = 0; round < 300; round++) {
        there.queuePair().post(new ReceiveBatch().receive(1, open, 0, 4096));
        there.queuePair().post(new SendBatch().read(2, open, 0, 4096, there.reach(open), 0));
        for (int piece = 0; piece < 3; piece++) {
          byte[] bytes = new byte[64 + Math.floorMod(edge.getAsInt(), 5000)];
          random.nextBytes(bytes);
          hostile.say(
              ByteBuffer.wrap(bytes)
                  .order(ByteOrder.LITTLE_ENDIAN)
                  .put(0, (byte) random.nextInt(13))
                  .putLong(16, random.nextInt(4) == 0 ? edge.getAsInt() : random.nextInt(piece + 1))
                  .putLong(24, edge.getAsInt())
                  .putInt(32, random.nextBoolean() ? 0 : edge.getAsInt())
                  .putInt(36, random.nextBoolean() ? bytes.length - 64 : edge.getAsInt())
                  .putInt(44, 1)
                  .putLong(48, descriptor.getLong(9) + edge.getAsInt())
                  .putLong(56, descriptor.getLong(17)));
        }
        hostile.reconnect();
        assertEquals(Set.of(1L, 2L), Set.copyOf(Done.ids(there.take(2))));
      }
    }
    assertNotEquals(ByteBuffer.allocate(4096), all.slice(4096, 4096), "some of it was carried out");
    assertEquals(
        List.of(ByteBuffer.allocate(4096), ByteBuffer.allocate(4096)),
        List.of(all.slice(0, 4096), all.slice(8192, 4096)));
  }

  /**
   * An endpoint with no protocol behind it, as the peer of an end. It works only when it is told
   * to.
   */
  private final class Bare implements AutoCloseable {
    private static final long NONCE = 7;

    private final Holdings holdings = Holdings.create();
    private final End other;
    private final ConnectOptions options;
    private final Endpoint endpoint;
    private final QueueAddress address;
    private final long peer = holdings.allocate(Peer.BYTES);

    Bare(End other, ConnectOptions options) {
      this.other = other;
      this.options = options;
      Libfabric library = Libfabric.load(System.getProperty(Libfabric.SETTING, "libfabric.so.1"));
      FabricEndpoint theirs = FabricEndpoint.from(other.queuePair().address());
      Offer offer =
          library.offers(Providers.TCP).stream()
              .filter(
                  it ->
                      it.provider().equals(Providers.TCP)
                          && theirs.ipAddress().equals(it.address()))
              .findFirst()
              .orElseThrow();
      long root = Opening.run(library, holdings, offer);
      endpoint = new Endpoint(root, holdings.allocate(Endpoint.SCRATCH_BYTES));
      Raw.view(peer + Peer.NAME, theirs.name().remaining()).put(theirs.name());
      assertTrue(endpoint.insert(peer));
      address =
          new FabricEndpoint(
                  theirs.protocol(),
                  1,
                  NONCE,
                  theirs.ipAddress(),
                  Raw.view(root + Root.NAME, theirs.name().remaining()))
              .toAddress();
      other.queuePair().connect(address, options);
    }

    void reconnect() {
      other.queuePair().reset();
      other.queuePair().connect(address, options);
    }

    void greet() {
      say(ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN));
    }

    /** Returns once the other device has it. */
    void say(ByteBuffer message) {
      FabricEndpoint theirs = FabricEndpoint.from(other.queuePair().address());
      message.putInt(4, theirs.queuePair()).putLong(8, 3 * theirs.nonce() + NONCE);
      RdmaDevice device = other.equals(there) ? far.defaultDevice() : near.defaultDevice();
      long before = device.counters(1).get("received_packets");
      for (boolean sent = false;
          !sent || device.counters(1).get("received_packets") == before;
          endpoint.poll(endpoint::recycle)) {
        assertFalse(Thread.currentThread().isInterrupted());
        long room = sent ? 0 : endpoint.claim(peer, message.capacity());
        if (room != 0) {
          Raw.view(room, message.capacity()).put(message.duplicate());
          sent = endpoint.send(peer, room, message.capacity());
        }
      }
    }

    @Override
    public void close() {
      holdings.close();
    }
  }
}
