package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Feature;
import org.junit.jupiter.api.Test;

/**
 * The suite that every driver runs. A driver's test extends it and says only how to start a manager
 * and which device to use. Tests of features that the device does not declare are skipped.
 */
public abstract class DriverConformance extends WaitTests {
  protected DriverConformance() {}

  @Test
  void aSwapKeepsOutstandingRequestsAndWaiters() {
    byte[] sent = there.fill(0, 5000);
    QueueAddress address = here.queuePair().address();
    here.post(new SendBatch().send(1, here.memory(), 10_000, 8));
    here.receive(2, 1, 5000);
    Sleeper sleeper = Sleeper.on(here.completions());

    manager.swap(deviceName(), device.driver());

    there.post(new SendBatch().send(3, there.memory(), 0, 5000));
    assertEquals(2, sleeper.completion().id());
    assertLanded(sent, here, 1);
    there.expect(3, Opcode.SEND, 5000);
    there.receive(4, 10_000, 8);
    here.expect(1, Opcode.SEND, 8);
    assertEquals(address, here.queuePair().address());
  }

  @Test
  void anOvercommittedQueueHoldsPostsBackAndLosesNothing() {
    needs(Feature.WRITE);
    int capacity = 3;
    try (RdmaContext context = device.open(ContextOptions.builder().overcommit(true).build())) {
      CompletionQueue queue = context.createCompletionQueue(capacity);
      MemoryRegion memory = context.allocate(8);
      RemoteRegion target = context.importRegion(there.memory().descriptor());
      CompletionQueue unused = there.context().createCompletionQueue(256);
      List<QueuePair> pairs = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        pairs.add(context.createQueuePair(queue));
        End.connect(pairs.get(i), there.context().createQueuePair(unused), End.patient().build());
      }
      SendBatch writes = new SendBatch();
      LongStream.range(0, 5).forEach(id -> writes.write(id, memory, 0, 8, target, 0));
      SendBatch silent = new SendBatch().write(9, memory, 0, 8, target, 0).unsignalled();
      for (QueuePair pair : pairs) {
        assertEquals(capacity, pair.post(writes));
        pairs.forEach(any -> assertEquals(0, any.post(writes)));
        assertEquals(List.of(0L, 1L, 2L), Done.ids(Done.take(queue, capacity)));
      }

      // A flush gives its entries back, and so does an unsignalled request that none follows.
      ReceiveBatch receives = new ReceiveBatch();
      LongStream.range(0, 5).forEach(id -> receives.receive(id, memory, 0, 8));
      assertEquals(capacity, pairs.get(3).post(receives));
      pairs.remove(3).close();
      assertEquals(List.of(0L, 1L, 2L), Done.ids(Done.take(queue, capacity)));
      pairs.forEach(pair -> assertEquals(1, pair.post(silent)));
      while (pairs.get(0).post(writes, 4) == 0) {
        assertDoesNotThrow(() -> queue.awaitReady(Long.MAX_VALUE));
        assertEquals(0, queue.poll(new Completions(1)));
      }
      assertEquals(List.of(4L), Done.ids(Done.take(queue, 1)));
    }
  }

  @Test
  void postsAndPollsAllocateNothing() {
    com.sun.management.ThreadMXBean threads =
        (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    SendBatch sends = new SendBatch();
    ReceiveBatch receives = new ReceiveBatch();
    Completions batch = new Completions(End.DEPTH);
    // The JVM itself allocates now and then while it links and compiles; the steady state has one
    // clean round.
    long least = Long.MAX_VALUE;
    for (int round = 0; round < 20 && least > 0; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 200; i++) {
        there.queuePair().post(receives.clear().receive(i, there.memory(), 0, 64));
        here.queuePair().post(sends.clear().send(i, here.memory(), 0, 64));
        spinForSuccess(there.completions(), batch);
        spinForSuccess(here.completions(), batch);
      }
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    assertEquals(0, least, "bytes allocated by 200 exchanges");
  }

  private static void spinForSuccess(CompletionQueue queue, Completions batch) {
    while (queue.poll(batch) == 0) {
      assertFalse(Thread.currentThread().isInterrupted());
    }
    batch.requireSuccess();
  }
}
