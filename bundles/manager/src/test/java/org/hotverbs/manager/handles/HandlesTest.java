package org.hotverbs.manager.handles;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.internal.concurrent.Deadline;
import org.hotverbs.manager.internal.concurrent.Gate;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RequestBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.CompletionSink;
import org.hotverbs.spi.Requests;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Interleavings and driver faults that are too rare for random calls, set up by hand. */
@Timeout(30)
class HandlesTest {
  @Test
  void aWaitOnAClosedQueueEndsWhileTheGatesAreClosed() {
    Rig rig = new Rig(new StubSession());
    rig.completions.close();
    rig.binding.guard().closeGates();
    assertEquals(
        RdmaException.Kind.CLOSED,
        assertThrows(
                RdmaException.class,
                () -> rig.completions.await(new Completions(1), Duration.ofSeconds(5)))
            .kind());
  }

  @ParameterizedTest
  @ValueSource(strings = {"region", "queue pair", "completion queue", "context"})
  void aSecondCloseWaitsUntilTheDeviceHasLetGo(String what) throws Exception {
    Semaphore proceed = new Semaphore(0);
    AtomicBoolean letGo = new AtomicBoolean();
    Rig rig =
        new Rig(
            new StubSession() {
              @Override
              public void halt(long queuePair) {
                deregister(0);
              }

              @Override
              public void deregister(long region) {
                if (!letGo.get()) {
                  proceed.acquireUninterruptibly();
                  letGo.set(true);
                }
              }
            });
    AutoCloseable handle =
        Map.of(
                "region",
                rig.region,
                "queue pair",
                rig.queuePair,
                "completion queue",
                rig.completions,
                "context",
                rig.context)
            .get(what);
    Callable<Boolean> close =
        () -> {
          handle.close();
          return letGo.get();
        };
    new Thread(new FutureTask<>(close)).start();
    await().until(proceed::hasQueuedThreads);
    FutureTask<Boolean> second = new FutureTask<>(close);
    Thread thread = new Thread(second);
    thread.start();
    await().until(() -> second.isDone() || thread.getState() == Thread.State.TIMED_WAITING);
    proceed.release();
    assertTrue(second.get(), "close returned while the device could still touch the memory");
  }

  @Test
  void memoryThatWouldNotDeregisterIsKeptAndTheRestIsClosed() {
    AtomicBoolean refuses = new AtomicBoolean(true);
    Rig rig =
        new Rig(
            new StubSession() {
              @Override
              public void deregister(long region) {
                if (refuses.get()) {
                  throw new RdmaException(RdmaException.Kind.FAILED, "busy");
                }
              }
            });
    assertThrows(RdmaException.class, rig.region::close);
    assertThrows(RdmaException.class, rig.context::close);
    assertEquals(
        List.of(Resource.Type.CONTEXT, Resource.Type.REGION),
        rig.binding.resources().stream().map(Resource::type).toList());
    refuses.set(false);
    rig.context.close();
    assertEquals(List.of(), rig.binding.resources());
  }

  @Test
  void aDriverThatThrowsInMidPollLosesNoCompletion() {
    Queue<Long> tokens = new ArrayDeque<>();
    Rig rig =
        new Rig(
            new StubSession() {
              @Override
              public int postReceive(long queuePair, Requests requests) {
                tokens.add(requests.token(0));
                return 1;
              }

              @Override
              public int poll(long queue, CompletionSink sink, int max, boolean detailed) {
                sink.received(tokens.remove(), 1, Opcode.RECEIVE, 8, Completions.NO_IMMEDIATE);
                throw new IllegalStateException("a bug");
              }
            });
    rig.postReceive(7);
    Completions batch = new Completions(4);
    assertEquals(1, rig.completions.poll(batch));
    assertEquals(7, batch.id(0));
    assertThrows(RdmaException.class, () -> rig.completions.poll(batch));
    assertThrows(RdmaException.class, () -> rig.completions.whenReady(() -> {}));
  }

  @Test
  void aDriverThatCannotLinkWhileClosingStillHasItsQueueFlushed() {
    Rig rig =
        new Rig(
            new StubSession() {
              @Override
              public void halt(long queuePair) {
                throw new NoClassDefFoundError("its bundle is gone");
              }
            });
    rig.postReceive(7);
    rig.queuePair.close();
    Completions done = new Completions(1);
    assertEquals(1, rig.completions.poll(done));
    assertEquals(Status.FLUSHED, done.status(0));
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 2, Integer.MAX_VALUE})
  void aStartOutsideTheBatchIsAWrongArgument(int from) {
    QueuePair queuePair = new Rig(new StubSession()).queuePair;
    assertThrows(
        IllegalArgumentException.class, () -> queuePair.post(new ReceiveBatch().receive(1), from));
    assertThrows(
        IllegalArgumentException.class, () -> queuePair.post(new SendBatch().send(1), from));
  }

  @Test
  void aSegmentThatNoLongerFitsItsMemoryIsAWrongArgument() throws ReflectiveOperationException {
    Rig rig = new Rig(new StubSession());
    rig.queuePair.connect(rig.queuePair.address());
    ReceiveBatch receive = new ReceiveBatch().receive(1, rig.region, 0, 8);
    SendBatch send = new SendBatch().send(1, rig.region, 0, 8);
    // What a post can see while another thread refills or grows the batch.
    java.lang.reflect.Field requests = RequestBatch.class.getDeclaredField("requests");
    java.lang.reflect.Field length =
        requests.getType().getComponentType().getSuperclass().getDeclaredField("length");
    requests.setAccessible(true);
    length.setAccessible(true);
    for (RequestBatch batch : List.of(receive, send)) {
      org.junit.jupiter.api.function.Executable post =
          batch == send ? () -> rig.queuePair.post(send) : () -> rig.queuePair.post(receive);
      Object[] all = (Object[]) requests.get(batch);
      length.setInt(all[0], 65);
      assertThrows(IllegalArgumentException.class, post);
      all[0] = null;
      assertThrows(IllegalArgumentException.class, post);
      requests.set(batch, java.util.Arrays.copyOf(all, 0));
      assertThrows(IllegalArgumentException.class, post);
    }
  }

  @Test
  void aThreadThatReentersAtOnceCannotKeepAnotherOut() throws InterruptedException {
    Gate gate = new Gate();
    AtomicInteger passes = new AtomicInteger();
    Thread hog =
        new Thread(
            () -> {
              while (!Thread.currentThread().isInterrupted()
                  && (gate.tryEnter() || gate.enter(Deadline.after(Duration.ofSeconds(60))))) {
                passes.incrementAndGet();
                LockSupport.parkNanos(2_000_000);
                gate.leave();
              }
            });
    hog.start();
    try {
      for (int round = 0; round < 5; round++) {
        int before = passes.get();
        await().until(() -> passes.get() > before);
        assertTrue(gate.enter(Deadline.after(Duration.ofSeconds(5))));
        gate.leave();
      }
    } finally {
      hog.interrupt();
      hog.join();
    }
  }
}
