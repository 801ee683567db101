package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.Feature;
import org.junit.jupiter.api.Test;

/** What a driver does when a request, a peer or the application goes wrong. */
public abstract class FailureTests extends OperationTests {
  FailureTests() {}

  @Test
  void aKeyThatIsNoLongerValidFailsTheQueueAndFlushesTheRest() {
    needs(Feature.WRITE);
    here.fill(0, 8);
    here.receive(7, 100, 8);
    there.memory().close();
    here.post(
        new SendBatch()
            .write(1, here.memory(), 0, 8, remote, 0)
            .unsignalled()
            .write(2, here.memory(), 0, 8, remote, 0)
            .unsignalled()
            .send(3));

    Map<Long, Status> statuses =
        here.take(4).stream().collect(Collectors.toMap(Done::id, Done::status));
    assertEquals(
        Map.of(
            1L,
            Status.REMOTE_ACCESS_ERROR,
            2L,
            Status.FLUSHED,
            3L,
            Status.FLUSHED,
            7L,
            Status.FLUSHED),
        statuses);
    here.expectNothing();
    assertArrayEquals(new byte[8], there.bytes(0, 8));
    RdmaException refusal =
        assertThrows(RdmaException.class, () -> here.queuePair().post(new SendBatch().send(4)));
    assertEquals(RdmaException.Kind.QUEUE_FAILED, refusal.kind());
    assertTrue(refusal.getMessage().contains("REMOTE_ACCESS_ERROR"), refusal.getMessage());
  }

  @Test
  void aRegionGivesOnlyTheRightsThatItWasGiven() {
    needs(Feature.WRITE, Feature.READ);
    assumeFalse(
        device.capabilities().has(Feature.REGIONS_ALWAYS_WRITABLE),
        "the device declares REGIONS_ALWAYS_WRITABLE");
    MemoryRegion readable = there.context().allocate(64, Access.REMOTE_READ);
    RemoteRegion target = here.reach(readable);
    here.fill(0, 8);
    here.post(new SendBatch().read(1, here.memory(), 8, 8, target, 0));
    here.expect(1, Opcode.READ, 8);
    here.post(new SendBatch().write(2, here.memory(), 0, 8, target, 0));
    here.expect(2, Status.REMOTE_ACCESS_ERROR);
    assertEquals(0, readable.buffer().getLong(0));
  }

  @Test
  void aForgedLengthReachesNothingBeyondTheRegion() {
    needs(Feature.READ);
    int length = 64 << 10; // Whole pages on any host, since some devices open them in full.
    byte[] forged = there.context().allocate(length, Access.REMOTE_READ).descriptor().toBytes();
    ByteBuffer.wrap(forged).putLong(1, 2L * length);
    RemoteRegion target;
    try {
      target = here.context().importRegion(RegionDescriptor.fromBytes(forged));
    } catch (IllegalArgumentException refusedEvenEarlier) {
      return;
    }
    here.post(new SendBatch().read(1, here.memory(), 0, 2, target, length - 1));
    here.expect(1, Status.REMOTE_ACCESS_ERROR);
  }

  @Test
  void aReceiveThatIsTooShortFailsAndIsNotOverrun() {
    here.fill(0, 100);
    there.receive(1, 0, 10);
    there.receive(2, 200, 100);
    here.post(new SendBatch().send(3, here.memory(), 0, 100));
    assertNotEquals(Status.SUCCESS, there.take(1).get(0).status());
    there.expect(2, Status.FLUSHED);
    assertNotEquals(Status.SUCCESS, here.take(1).get(0).status());
    assertArrayEquals(new byte[290], there.bytes(10, 290));
  }

  @Test
  void aSendWithNoReceiveFailsOnceItsRetriesAreUsed() {
    if (reconnectUnlessFixed(End.patient().rnrRetries(1).rnrTimer(1).build())) {
      here.post(new SendBatch().send(1, here.memory(), 0, 8));
      here.expect(1, Status.RECEIVER_NOT_READY);
    }
  }

  @Test
  void aPeerThatIsGoneFailsTheSend() {
    reconnect(ConnectOptions.builder().ackTimeout(10).retries(1).build());
    there.queuePair().close();
    here.post(new SendBatch().send(1, here.memory(), 0, 8));
    here.expect(1, Status.RETRIES_EXCEEDED);
  }

  @Test
  void closingAQueuePairFlushesAllItsRequestsOnce() {
    here.receive(1, 0, 8);
    here.post(
        new SendBatch().send(2, here.memory(), 0, 8).unsignalled().send(3, here.memory(), 0, 8));
    here.queuePair().close();
    List<Done> flushed = here.take(3);
    assertEquals(Set.of(1L, 2L, 3L), Set.copyOf(Done.ids(flushed)));
    assertTrue(
        flushed.stream().allMatch(done -> done.status() == Status.FLUSHED), flushed.toString());
    here.expectNothing();
  }

  @Test
  void aMessageThatArrivedSurvivesTheCloseOfItsQueuePair() {
    there.receive(1, 0, 8);
    there.receive(2, 0, 8);
    here.post(new SendBatch().send(3, here.memory(), 0, 8));
    here.expect(3, Opcode.SEND, 8);
    there.queuePair().close();
    there.expect(1, Opcode.RECEIVE, 8);
    there.expect(2, Status.FLUSHED);
  }

  @Test
  void aResetFlushesAndAllowsANewConnection() {
    exchange();
    there.receive(1, 0, 8);
    reconnect(End.patient().build());
    there.expect(1, Status.FLUSHED);
    exchange();
    there.expectNothing();
  }

  @Test
  void aReceiveWhoseRegionWasClosedIsNotFilled() {
    here.fill(0, 8);
    there.receive(1, 0, 8);
    there.memory().close();
    here.post(new SendBatch().send(2, here.memory(), 0, 8));
    assertNotEquals(Status.SUCCESS, there.take(1).get(0).status());
    assertArrayEquals(new byte[8], there.bytes(0, 8));
  }

  @Test
  void damagedAddressesAreRefusedAndHarmNothing() {
    here.queuePair().reset();
    byte[] address = there.queuePair().address().toBytes();
    byte[] descriptor = there.memory().descriptor().toBytes();
    assertThrows(
        IllegalArgumentException.class,
        () ->
            here.queuePair()
                .connect(QueueAddress.fromBytes(Arrays.copyOf(address, address.length - 1))));
    assertThrows(
        IllegalArgumentException.class,
        () ->
            here.context()
                .importRegion(
                    RegionDescriptor.fromBytes(Arrays.copyOf(descriptor, descriptor.length - 1))));
    reconnect(End.patient().build());
    exchange();
  }

  @Test
  void whatIsNotDeclaredIsRefused() {
    Map<Feature, Runnable> uses =
        Map.of(
            Feature.IMMEDIATE, () -> here.post(new SendBatch().send(1).immediate(1)),
            Feature.COMPARE_AND_SWAP,
                () ->
                    here.post(new SendBatch().compareAndSwap(1, here.memory(), 0, remote, 0, 0, 0)),
            Feature.FETCH_AND_ADD,
                () -> here.post(new SendBatch().fetchAndAdd(1, here.memory(), 0, remote, 0, 0)),
            Feature.SHARED_RECEIVE,
                () -> here.context().createSharedReceiveQueue(here.completions(), 1, 1),
            Feature.LIVE_SERVICE_LEVEL, () -> here.queuePair().setServiceLevel(1),
            Feature.DEVICE_MEMORY, () -> here.context().allocateOnDevice(1),
            Feature.PROCESS_RESTORE, () -> here.context().restoreSnapshot());
    uses.forEach(
        (feature, use) -> {
          if (!device.capabilities().has(feature)) {
            assertEquals(
                RdmaException.Kind.UNSUPPORTED, assertThrows(RdmaException.class, use::run).kind());
          }
        });
    assertThrows(
        IllegalArgumentException.class,
        () -> here.context().createCompletionQueue(Integer.MAX_VALUE));
    exchange();
  }

  @Test
  void handlesCloseInEveryOrderWithRequestsOutstanding() {
    for (List<Integer> order : orders(List.of(0, 1, 2, 3, 4))) {
      End end = End.open(device, 4096);
      RemoteRegion imported = end.reach(there.memory());
      there.queuePair().reset();
      End.connect(end.queuePair(), there.queuePair(), End.patient().build());
      end.receive(1, 0, 8);
      SendBatch waiting = new SendBatch().send(2, end.memory(), 0, 8);
      end.post(waiting);

      List<Runnable> closers =
          List.of(
              end.context()::close,
              end.completions()::close,
              end.queuePair()::close,
              end.memory()::close,
              imported::close);
      order.forEach(index -> closers.get(index).run());
      closers.forEach(Runnable::run);
      assertEquals(
          RdmaException.Kind.CLOSED,
          assertThrows(RdmaException.class, () -> end.post(waiting)).kind());
      assertEquals(
          RdmaException.Kind.CLOSED, assertThrows(RdmaException.class, end::expectNothing).kind());
    }
    reconnect(End.patient().build());
    exchange();
  }

  private static List<List<Integer>> orders(List<Integer> items) {
    return items.isEmpty()
        ? List.of(List.of())
        : items.stream()
            .flatMap(
                first ->
                    orders(items.stream().filter(item -> !item.equals(first)).toList()).stream()
                        .map(rest -> Stream.concat(Stream.of(first), rest.stream()).toList()))
            .toList();
  }
}
