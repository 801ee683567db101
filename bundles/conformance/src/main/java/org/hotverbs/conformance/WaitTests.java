package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.device.Feature;
import org.junit.jupiter.api.Test;

/** The ways to wait for a completion, and all that ends a wait. */
public abstract class WaitTests extends FailureTests {
  WaitTests() {}

  @Test
  void aWaitEndsWithItsTimeOrAnInterrupt() throws InterruptedException {
    assertEquals(0, here.completions().await(new Completions(1), Duration.ofMillis(5)));
    Sleeper sleeper = Sleeper.on(here.completions());
    sleeper.interrupt();
    assertInstanceOf(InterruptedException.class, sleeper.failure());
  }

  @Test
  void closingAQueueWakesItsWaiter() {
    Sleeper sleeper = Sleeper.on(here.completions());
    here.completions().close();
    assertEquals(
        RdmaException.Kind.CLOSED, assertInstanceOf(RdmaException.class, sleeper.failure()).kind());
  }

  @Test
  void aCompletionWakesAnEventLoop() throws InterruptedException {
    Semaphore woken = new Semaphore(0);
    Completions batch = new Completions(1);
    for (int round = 0; round < 3; round++) {
      there.receive(round, 0, 8);
      there.completions().whenReady(woken::release);
      here.post(new SendBatch().send(round, here.memory(), 0, 8));
      assertTrue(woken.tryAcquire(End.PATIENCE.toSeconds(), TimeUnit.SECONDS));
      while (there.completions().poll(batch) == 0) {
        there.completions().whenReady(woken::release);
        assertTrue(woken.tryAcquire(End.PATIENCE.toSeconds(), TimeUnit.SECONDS));
      }
      assertEquals(round, batch.id(0));
    }
  }

  @Test
  void awaitReadyLeavesTheCompletionForAPoll() throws InterruptedException {
    Sleeper sleeper = Sleeper.polling(there.completions());
    there.receive(1, 0, 8);
    here.post(new SendBatch().send(2, here.memory(), 0, 8));
    assertEquals(1, sleeper.completion().id());

    Completions batch = new Completions(1);
    do {
      here.completions().awaitReady(Long.MAX_VALUE);
    } while (here.completions().poll(batch) == 0);
    assertEquals(2, batch.id(0));
  }

  @Test
  void aWakeupEndsTheCurrentOrTheNextAwaitReady() throws InterruptedException {
    CompletionQueue queue = here.completions();
    queue.wakeup();
    queue.awaitReady(Long.MAX_VALUE);

    Semaphore returned = new Semaphore(0);
    Sleeper sleeper = Sleeper.polling(queue, returned::release);
    queue.wakeup();
    assertTrue(returned.tryAcquire(End.PATIENCE.toSeconds(), TimeUnit.SECONDS));
    queue.close();
    queue.wakeup();
    assertEquals(
        RdmaException.Kind.CLOSED, assertInstanceOf(RdmaException.class, sleeper.failure()).kind());
  }

  @Test
  void awaitReadyEndsWithItsTimeOrAnInterrupt() throws InterruptedException {
    here.completions().awaitReady(1_000_000);
    Sleeper sleeper = Sleeper.polling(here.completions());
    sleeper.interrupt();
    assertInstanceOf(InterruptedException.class, sleeper.failure());
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, () -> here.completions().awaitReady(Long.MAX_VALUE));
  }

  @Test
  void severalWaitersEachGetACompletion() {
    List<Sleeper> sleepers =
        List.of(
            Sleeper.on(there.completions()),
            Sleeper.polling(there.completions()),
            Sleeper.on(there.completions()));
    SendBatch sends = new SendBatch();
    for (int id = 0; id < sleepers.size(); id++) {
      there.receive(id, 0, 8);
      sends.send(id, here.memory(), 0, 8);
    }
    here.post(sends);
    assertEquals(
        Set.of(0L, 1L, 2L),
        sleepers.stream().map(sleeper -> sleeper.completion().id()).collect(Collectors.toSet()));
  }

  @Test
  void aWaiterOnAnIdleQueueStarvesNoOther() {
    Sleeper idle = Sleeper.on(there.context().createCompletionQueue(1));
    for (int round = 0; round < 30; round++) {
      Sleeper busy = Sleeper.on(there.completions());
      there.receive(round, 0, 8);
      here.post(new SendBatch().send(round, here.memory(), 0, 8));
      assertEquals(round, busy.completion().id());
      here.expect(round, Opcode.SEND, 8);
    }
    idle.interrupt();
    assertInstanceOf(InterruptedException.class, idle.failure());
  }

  @Test
  void theDeviceServesItsPeerWhileAWaiterSleepsAndAfterItHasLeft() {
    needs(Feature.WRITE);
    for (int round = 0; round < 20; round++) {
      exchange();
    }
    Sleeper sleeper = Sleeper.on(there.completions());
    writeAndCheck(MEBIBYTE);
    there.receive(2, 0, 8);
    here.post(new SendBatch().send(3, here.memory(), 0, 8));
    assertEquals(2, sleeper.completion().id());
    here.expect(3, Opcode.SEND, 8);
    writeAndCheck(MEBIBYTE - 1);
  }

  @Test
  void waitingAllocatesNothing() throws InterruptedException {
    com.sun.management.ThreadMXBean threads =
        (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    SendBatch sends = new SendBatch();
    ReceiveBatch receives = new ReceiveBatch();
    Completions batch = new Completions(End.DEPTH);
    // The JVM itself allocates now and then while it links and compiles.
    long least = Long.MAX_VALUE;
    for (int round = 0; round < 20 && least > 0; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 50; i++) {
        there.completions().awaitReady(1000);
        there.queuePair().post(receives.clear().receive(i, there.memory(), 0, 64));
        here.queuePair().post(sends.clear().send(i, here.memory(), 0, 64));
        sleepForSuccess(there.completions(), batch);
        sleepForSuccess(here.completions(), batch);
      }
      least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
    }
    assertEquals(0, least, "bytes allocated by 50 exchanges");
  }

  private void writeAndCheck(int length) {
    byte[] sent = here.fill(0, length);
    here.post(new SendBatch().write(1, here.memory(), 0, length, remote, 0));
    here.expect(1, Opcode.WRITE, length);
    assertArrayEquals(sent, there.bytes(0, length));
  }

  private static void sleepForSuccess(CompletionQueue queue, Completions batch)
      throws InterruptedException {
    while (queue.poll(batch) == 0) {
      queue.awaitReady(Long.MAX_VALUE);
    }
    batch.requireSuccess();
  }
}
