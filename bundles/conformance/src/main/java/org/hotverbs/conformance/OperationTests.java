package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.DeviceMemory;
import org.hotverbs.rdma.LocalMemory;
import org.hotverbs.rdma.MemoryPool;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.SharedReceiveQueue;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.Feature;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every operation, when all goes well. */
public abstract class OperationTests extends Fixture {
  OperationTests() {}

  IntStream sizes() {
    int mtu = Objects.requireNonNullElse(device.info().ports().get(0).mtu(), 1024);
    return IntStream.of(0, 1, mtu, mtu + 1, MEBIBYTE);
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void aSendFillsAReceive(int size) {
    byte[] sent = here.fill(3, size);
    there.receive(-1, 5, size + 9);
    here.post(new SendBatch().send(Long.MIN_VALUE, here.memory(), 3, size));
    here.expect(Long.MIN_VALUE, Opcode.SEND, size);
    assertNull(there.expect(-1, Opcode.RECEIVE, size).immediate());
    assertLanded(sent, there, 5);
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void aSendCarriesImmediateData(int size) {
    needs(Feature.IMMEDIATE);
    byte[] sent = here.fill(0, size);
    there.receive(1, 5, size);
    here.post(new SendBatch().send(2, here.memory(), 0, size).immediate(0x81020304));
    here.expect(2, Opcode.SEND, size);
    assertEquals(0x81020304, there.expect(1, Opcode.RECEIVE, size).immediate());
    assertLanded(sent, there, 5);
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void aWriteLandsWhileThePeerDoesNotPoll(int size) {
    needs(Feature.WRITE);
    byte[] sent = here.fill(1, size);
    here.post(new SendBatch().write(1, here.memory(), 1, size, remote, 7));
    here.expect(1, Opcode.WRITE, size);
    assertLanded(sent, there, 7);
    there.expectNothing();
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void aWriteWithImmediateDataUsesUpAReceive(int size) {
    needs(Feature.WRITE, Feature.IMMEDIATE);
    byte[] sent = here.fill(0, size);
    assertEquals(1, there.queuePair().post(new ReceiveBatch().receive(9)));
    here.post(new SendBatch().write(1, here.memory(), 0, size, remote, 7).immediate(0));
    here.expect(1, Opcode.WRITE, size);
    assertEquals(0, there.expect(9, Opcode.RECEIVE_WRITE, size).immediate());
    assertLanded(sent, there, 7);
  }

  @ParameterizedTest
  @MethodSource("sizes")
  void aReadIsServedWhileThePeerDoesNotPoll(int size) {
    needs(Feature.READ);
    byte[] stored = there.fill(11, size);
    here.post(new SendBatch().read(1, here.memory(), 2, size, remote, 11));
    here.expect(1, Opcode.READ, size);
    assertLanded(stored, here, 2);
  }

  @Test
  void compareAndSwapSwapsOnlyOnAMatch() {
    needs(Feature.COMPARE_AND_SWAP);
    there.memory().buffer().putLong(16, 0x0102030405060708L);
    here.post(
        new SendBatch()
            .compareAndSwap(1, here.memory(), 0, remote, 16, 5, 6)
            .compareAndSwap(2, here.memory(), 8, remote, 16, 0x0102030405060708L, -2));
    here.expect(1, Opcode.COMPARE_AND_SWAP, 8);
    here.expect(2, Opcode.COMPARE_AND_SWAP, 8);
    assertEquals(0x0102030405060708L, here.memory().buffer().getLong(0));
    assertEquals(0x0102030405060708L, here.memory().buffer().getLong(8));
    assertEquals(-2, there.memory().buffer().getLong(16));
  }

  @Test
  void fetchAndAddReturnsEachOldValue() {
    needs(Feature.FETCH_AND_ADD);
    long step = 0xffff_ffffL;
    SendBatch batch = new SendBatch();
    LongStream.range(0, End.DEPTH)
        .forEach(i -> batch.fetchAndAdd(i, here.memory(), 8 * i, remote, 8, step));
    here.post(batch);
    for (int i = 0; i < End.DEPTH; i++) {
      here.expect(i, Opcode.FETCH_AND_ADD, 8);
      assertEquals(i * step, here.memory().buffer().getLong(8 * i));
    }
    assertEquals(End.DEPTH * step, there.memory().buffer().getLong(8));
  }

  @Test
  void segmentsAreGatheredAndScattered() {
    assumeTrue(device.capabilities().maxSegments() >= 2);
    byte[] whole =
        ByteBuffer.allocate(9000).put(here.fill(20_000, 5000)).put(here.fill(0, 4000)).array();
    there
        .queuePair()
        .post(
            new ReceiveBatch()
                .receive(1, there.memory(), 30_000, 7)
                .segment(there.memory(), 100, 9000));
    here.post(new SendBatch().send(2, here.memory(), 20_000, 5000).segment(here.memory(), 0, 4000));
    here.expect(2, Opcode.SEND, 9000);
    there.expect(1, Opcode.RECEIVE, 9000);
    assertLanded(Arrays.copyOf(whole, 7), there, 30_000);
    assertLanded(Arrays.copyOfRange(whole, 7, 9000), there, 100);

    needs(Feature.READ);
    here.post(
        new SendBatch()
            .read(3, here.memory(), 50_000, 4099, remote, 100)
            .segment(here.memory(), 40_000, 4894));
    here.expect(3, Opcode.READ, 8993);
    assertLanded(Arrays.copyOfRange(whole, 7, 4106), here, 50_000);
    assertLanded(Arrays.copyOfRange(whole, 4106, 9000), here, 40_000);
  }

  @Test
  void inlineDataIsCopiedDuringThePost() {
    assumeTrue(device.capabilities().maxInlineBytes() >= 32);
    byte[] sent = here.fill(0, 32);
    here.post(new SendBatch().send(1, here.memory(), 0, 32).inline());
    here.memory().buffer().put(0, new byte[32]);
    there.receive(2, 1, 32); // Only now, so that the data that arrives is sent after the change.
    here.expect(1, Opcode.SEND, 32);
    there.expect(2, Opcode.RECEIVE, 32);
    assertLanded(sent, there, 1);
  }

  @Test
  void anEmptyRequestMayBeInlineWhereNoBytesMay() {
    QueuePair sender = here.context().createQueuePair(here.context().createCompletionQueue(64));
    CompletionQueue arrivals = there.context().createCompletionQueue(64);
    QueuePair receiver = there.context().createQueuePair(arrivals);
    End.connect(sender, receiver, End.patient().build());
    assertEquals(1, receiver.post(new ReceiveBatch().receive(2, there.memory(), 0, 8)));
    assertEquals(1, sender.post(new SendBatch().send(1).inline()));
    Done arrived = Done.take(arrivals, 1).get(0);
    assertEquals(List.of(Status.SUCCESS, 0), List.of(arrived.status(), arrived.length()));
    assertThrows(
        IllegalArgumentException.class,
        () -> sender.post(new SendBatch().send(3, here.memory(), 0, 1).inline()));
  }

  @Test
  void aFencedRequestWaitsForAnEarlierRead() {
    needs(Feature.READ, Feature.WRITE);
    byte[] stored = there.fill(0, 100_000);
    here.post(
        new SendBatch()
            .read(1, here.memory(), 0, 100_000, remote, 0)
            .unsignalled()
            .write(2, here.memory(), 0, 100_000, remote, 200_000)
            .fenced());
    here.expect(2, Opcode.WRITE, 100_000);
    assertLanded(stored, there, 200_000);
  }

  @Test
  void unsignalledRequestsNeverFillTheQueueForGood() {
    needs(Feature.WRITE);
    int count = 5 * End.DEPTH;
    byte[] sent = here.fill(0, count);
    SendBatch batch = new SendBatch();
    LongStream.range(0, count)
        .forEach(i -> batch.write(i, here.memory(), i, 1, remote, i + 1).unsignalled());
    batch.write(count, here.memory(), 0, 1, remote, 1);
    long end = System.nanoTime() + End.PATIENCE.toNanos();
    for (int posted = here.queuePair().post(batch);
        posted < batch.size();
        posted += here.queuePair().post(batch, posted)) {
      here.expectNothing();
      assertTrue(end - System.nanoTime() > 0, "the queue stayed full");
    }
    here.expect(count, Opcode.WRITE, 1);
    assertLanded(sent, there, 1);
  }

  @Test
  void aFullQueueTakesTheRestAfterAPoll() {
    int count = End.DEPTH + 3;
    SendBatch sends = new SendBatch();
    ReceiveBatch receives = new ReceiveBatch();
    LongStream.range(0, count)
        .forEach(
            i -> {
              sends.send(i, here.memory(), i, 1);
              receives.receive(i, there.memory(), i + 1, 1);
            });
    byte[] sent = here.fill(0, count);
    assertEquals(End.DEPTH, there.queuePair().post(receives));
    assertEquals(End.DEPTH, here.queuePair().post(sends));
    assertEquals(0, here.queuePair().post(sends, End.DEPTH));
    List<Done> sendsDone = here.take(End.DEPTH);
    List<Done> receivesDone = there.take(End.DEPTH);
    assertEquals(3, there.queuePair().post(receives, End.DEPTH));
    assertEquals(3, here.queuePair().post(sends, End.DEPTH));
    sendsDone.addAll(here.take(3));
    receivesDone.addAll(there.take(3));
    assertEquals(LongStream.range(0, count).boxed().toList(), Done.ids(sendsDone));
    assertEquals(Done.ids(sendsDone), Done.ids(receivesDone));
    assertLanded(sent, there, 1);
  }

  @Test
  void queuePairsShareAReceiveQueue() {
    needs(Feature.SHARED_RECEIVE);
    CompletionQueue arrivals = there.context().createCompletionQueue(8);
    SharedReceiveQueue shared = there.context().createSharedReceiveQueue(arrivals, 3, 1);
    CompletionQueue sent = here.context().createCompletionQueue(256);
    assertEquals(
        3,
        shared.post(
            new ReceiveBatch()
                .receive(0, there.memory(), 1, 8)
                .receive(1, there.memory(), 101, 8)
                .receive(2)
                .receive(3)));
    for (int i = 0; i < 2; i++) {
      QueuePair receiver =
          there
              .context()
              .createQueuePair(
                  QueuePairOptions.builder(arrivals)
                      .sendDepth(1)
                      .sharedReceiveQueue(shared)
                      .build());
      QueuePair sender = here.context().createQueuePair(sent);
      End.connect(sender, receiver, End.patient().build());
      byte[] bytes = here.fill(i, 8);
      sender.post(new SendBatch().send(5, here.memory(), i, 8));
      Done arrival = Done.take(arrivals, 1).get(0);
      assertEquals(
          List.of((long) i, Status.SUCCESS, receiver.number()),
          List.of(arrival.id(), arrival.status(), arrival.queuePair()));
      assertEquals(Status.SUCCESS, Done.take(sent, 1).get(0).status());
      assertLanded(bytes, there, 1 + 100 * i);
      receiver.close();
    }
    shared.close();
    Done flushed = Done.take(arrivals, 1).get(0);
    assertEquals(List.of(2L, Status.FLUSHED), List.of(flushed.id(), flushed.status()));
  }

  @Test
  void aPoolHandsOutSlicesThatPeersCanReach() {
    needs(Feature.WRITE);
    MemoryPool pool = there.context().createPool(100, 2, Access.REMOTE_WRITE);
    LocalMemory first = Objects.requireNonNull(pool.acquire());
    LocalMemory second = Objects.requireNonNull(pool.acquire());
    assertNull(pool.acquire());
    byte[] sent = here.fill(0, 100);
    here.post(new SendBatch().write(1, here.memory(), 0, 100, here.reach(second), 0));
    here.expect(1, Opcode.WRITE, 100);
    assertEquals(ByteBuffer.wrap(sent), second.buffer());
    assertEquals(ByteBuffer.allocate(100), first.buffer());

    here.receive(2, 1001, 100);
    there.post(new SendBatch().send(3, second, 0, 100));
    here.expect(2, Opcode.RECEIVE, 100);
    assertLanded(sent, here, 1001);
    first.close();
    first.close();
    assertEquals(1, pool.available());
  }

  @Test
  void aReadOnlyMappedFileCanBeSent(@TempDir Path folder) throws IOException {
    byte[] content = here.fill(0, 10_000);
    // Linux pins only private mappings of files for a device.
    try (FileChannel file =
        FileChannel.open(
            Files.write(folder.resolve("data"), content),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE)) {
      MemoryRegion mapped =
          here.context()
              .register(
                  file.map(FileChannel.MapMode.PRIVATE, 0, content.length).asReadOnlyBuffer());
      there.receive(1, 1, content.length);
      here.post(new SendBatch().send(2, mapped, 0, content.length));
      there.expect(1, Opcode.RECEIVE, content.length);
      assertLanded(content, there, 1);
      assertThrows(
          IllegalArgumentException.class,
          () -> here.queuePair().post(new ReceiveBatch().receive(3, mapped, 0, 1)));
    }
  }

  @Test
  void aSmallerPathMtuAndAServiceLevelCanBeChosen() {
    here.queuePair().reset();
    here.queuePair().setServiceLevel(3);
    if (!reconnectUnlessFixed(End.patient().mtu(256).trafficClass(32).build())) {
      reconnect(End.patient().trafficClass(32).build());
    }
    aSendFillsAReceive(1000);
  }

  @Test
  void memoryOnTheDeviceIsCopiedAndReachedByRequests() {
    needs(Feature.DEVICE_MEMORY, Feature.WRITE, Feature.READ);
    byte[] bytes = here.fill(0, MEBIBYTE + 9);
    DeviceMemory ours = here.context().allocateOnDevice(bytes.length + 3);
    ours.copyFrom(ByteBuffer.wrap(bytes), 3);
    here.post(
        new SendBatch()
            .write(1, ours, 3, bytes.length, remote, 7)
            .read(2, ours, 1, bytes.length, remote, 7)
            .fenced());
    here.expect(1, Opcode.WRITE, bytes.length);
    here.expect(2, Opcode.READ, bytes.length);

    ByteBuffer back = ByteBuffer.allocateDirect(bytes.length + 1);
    ours.copyTo(back, 0);

    assertLanded(bytes, there, 7);
    assertEquals(ByteBuffer.allocate(bytes.length + 1).put(1, bytes), back.flip());
    assertThrows(IndexOutOfBoundsException.class, () -> ours.copyFrom(back, 3));
  }

  @Test
  void aBriefPollGivesIdAndStatus() {
    there.receive(4, 0, 8);
    here.post(new SendBatch().send(5, here.memory(), 0, 8));
    here.expect(5, Opcode.SEND, 8);
    Completions batch = new Completions(4);
    long end = System.nanoTime() + End.PATIENCE.toNanos();
    while (there.completions().pollBrief(batch) == 0) {
      assertTrue(end - System.nanoTime() > 0, "nothing arrived");
    }
    assertEquals(
        List.of(4L, Status.SUCCESS, there.queuePair().number()),
        List.of(batch.id(0), batch.status(0), batch.queuePair(0)));
  }

  /** Checks the bytes, and that those on either side are untouched. */
  static void assertLanded(byte[] expected, End end, int offset) {
    assertArrayEquals(
        ByteBuffer.allocate(expected.length + 2).put(1, expected).array(),
        end.bytes(offset - 1, expected.length + 2));
  }
}
