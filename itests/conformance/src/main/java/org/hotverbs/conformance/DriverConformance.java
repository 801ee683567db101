package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.junit.jupiter.api.Test;

/**
 * The suite that every driver runs. A driver's test extends it and says only how to start a manager
 * and which device to use. Tests of features that the device does not declare are skipped.
 */
public abstract class DriverConformance extends FailureTests {
  protected DriverConformance() {}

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
