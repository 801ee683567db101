package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.conformance.Sleeper;
import org.hotverbs.itest.variant.Intercepted;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.DataPath;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the manager promises an event loop: who sleeps where, calls that never wait, closing. */
class EventLoopCallsIT {
  private static final ContextOptions NON_BLOCKING =
      ContextOptions.builder().nonBlocking(true).build();

  @TempDir Path sysfs;
  private DeviceManager manager;

  private RdmaDevice start(Intercepted.Hook hook) {
    manager =
        DeviceManager.open(
            Settings.of(
                Map.of(Settings.SYSFS, sysfs.toString(), Settings.MAX_PAUSE_MILLIS, "60000")),
            List.of(new Intercepted("soft", 1, hook)));
    return manager.device("soft0");
  }

  private RdmaDevice start() {
    return start((method, real) -> real.call());
  }

  @AfterEach
  void stop() {
    manager.close();
  }

  @Test
  void aSleepIsEndedBeforeItsSessionIsPausedAndBeginsAgainAfterTheSwap() {
    AtomicInteger open = new AtomicInteger();
    AtomicInteger openAtPause = new AtomicInteger(-1);
    RdmaDevice device =
        start(
            (method, real) -> {
              Object result = real.call();
              switch (method) {
                case "beginSleep" -> open.addAndGet((Integer) result >= 0 ? 1 : 0);
                case "endSleep" -> open.decrementAndGet();
                case "tryPause", "pause" -> openAtPause.accumulateAndGet(open.get(), Math::max);
                default -> {}
              }
              return result;
            });
    Sleeper sleeper = Sleeper.on(End.open(device, 8).completions());
    await().until(sleeper::watchesDevice);
    manager.swap("soft0", "soft");
    assertEquals(0, openAtPause.get());
    await().until(sleeper::watchesDevice);
  }

  @Test
  void aDriverWithNoDescriptorIsArmed() {
    RdmaDevice device =
        start((method, real) -> method.equals("beginSleep") ? DataPath.NO_DESCRIPTOR : real.call());
    End here = End.open(device, 8);
    End there = End.open(device, 8);
    End.connect(here.queuePair(), there.queuePair(), End.patient().build());
    Sleeper sleeper = Sleeper.polling(there.completions());
    assertFalse(sleeper.watchesDevice());
    there.receive(1, 0, 8);
    here.post(new SendBatch().send(2, here.memory(), 0, 8));
    assertEquals(1, sleeper.completion().id());
  }

  @Test
  void aRemovedDeviceWakesItsSleeperAndFreesItsPort() {
    RdmaDevice device = start();
    int port = Integer.parseInt(device.info().attributes().get("udp_port"));
    Sleeper sleeper = Sleeper.polling(End.open(device, 8).completions());
    manager.remove("soft0");
    manager.add("again", new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    assertEquals(
        RdmaException.Kind.DEVICE_LOST,
        assertInstanceOf(RdmaException.class, sleeper.failure()).kind());
  }

  @Test
  void nonBlockingCallsReturnZeroDuringASwap() throws InterruptedException {
    CountDownLatch paused = new CountDownLatch(1);
    CountDownLatch goOn = new CountDownLatch(1);
    RdmaDevice device =
        start(
            (method, real) -> {
              if (method.equals("tryPause")) {
                paused.countDown();
                goOn.await();
              }
              return real.call();
            });
    RdmaContext context = device.open(NON_BLOCKING);
    CompletionQueue queue = context.createCompletionQueue(64);
    QueuePair pair = context.createQueuePair(queue);
    ReceiveBatch receive = new ReceiveBatch().receive(1);
    CompletableFuture<?> swap = CompletableFuture.runAsync(() -> manager.swap("soft0", "soft"));
    paused.await();

    assertEquals(List.of(0, 0), List.of(pair.post(receive), queue.poll(new Completions(1))));
    queue.awaitReady(1_000_000);
    goOn.countDown();
    swap.join();
    assertEquals(1, pair.post(receive));

    manager.remove("soft0");
    assertEquals(
        RdmaException.Kind.DEVICE_LOST,
        assertThrows(RdmaException.class, () -> pair.post(receive)).kind());
    assertEquals(Status.DEVICE_LOST, Done.take(queue, 1).get(0).status());
  }

  @Test
  void aNonBlockingPostLeavesStoppingToAWorker() throws InterruptedException {
    CountDownLatch locked = new CountDownLatch(1);
    CountDownLatch goOn = new CountDownLatch(1);
    RdmaDevice device =
        start(
            (method, real) -> {
              if (method.equals("postReceive")) {
                throw new IllegalStateException("planted");
              }
              if (method.equals("register")) {
                locked.countDown();
                goOn.await();
              }
              return real.call();
            });
    RdmaContext context = device.open(NON_BLOCKING);
    CompletionQueue queue = context.createCompletionQueue(64);
    QueuePair pair = context.createQueuePair(queue);
    CompletableFuture<MemoryRegion> control =
        CompletableFuture.supplyAsync(() -> context.allocate(8));
    locked.await();

    assertEquals(1, pair.post(new ReceiveBatch().receive(1)));
    assertEquals(0, queue.poll(new Completions(1)));
    goOn.countDown();
    assertEquals(8, control.join().length());
    assertEquals(Status.FLUSHED, Done.take(queue, 1).get(0).status());
    assertEquals(QueuePair.State.FAILED, pair.state());
  }

  @Test
  void closingTasksRunNewestFirstWhileDevicesStillWork() {
    Outstanding requests = new Outstanding(start());
    List<String> ran = new ArrayList<>();
    manager.whenClosed(
        () -> {
          requests.finish();
          ran.add("first");
        });
    manager.whenClosed(() -> ran.add("cancelled")).close();
    manager.whenClosed(
        () -> {
          ran.add("second");
          throw new IllegalStateException("planted");
        });
    manager.close();
    assertEquals(
        RdmaException.Kind.CLOSED,
        assertThrows(RdmaException.class, () -> manager.whenClosed(() -> ran.add("late"))).kind());
    assertEquals(List.of("second", "first"), ran);
  }

  @Test
  void anAddressIsThatOfThePosition() {
    start();
    ByteBuffer buffer = ByteBuffer.allocateDirect(64);
    long base = manager.addressOf(buffer);
    assertEquals(base + 13, manager.addressOf(buffer.slice(8, 16).asReadOnlyBuffer().position(5)));
    assertThrows(IllegalArgumentException.class, () -> manager.addressOf(ByteBuffer.allocate(8)));
  }
}
