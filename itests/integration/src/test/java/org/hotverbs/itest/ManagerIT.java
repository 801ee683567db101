package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.conformance.End;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.itest.variant.Intercepted;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.Capabilities;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.spi.Driver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Loss and misbehaviour under the soft driver's traffic, outside OSGi. */
class ManagerIT {
  @TempDir Path sysfs;
  private DeviceManager manager;

  private RdmaDevice start(Driver... drivers) {
    manager =
        DeviceManager.open(
            Settings.of(
                Map.of(
                    Settings.SYSFS,
                    sysfs.toString(),
                    Settings.RESCAN_MILLIS,
                    "100",
                    Settings.DRIVER_TIMEOUT_MILLIS,
                    "3000")),
            List.of(drivers));
    return manager.devices().stream().findFirst().orElse(null);
  }

  @AfterEach
  void stop() {
    manager.close();
  }

  private static Intercepted.Hook before(String name, Callable<?> action) {
    return (method, real) -> {
      if (method.equals(name)) {
        action.call();
      }
      return real.call();
    };
  }

  private static Object fail() {
    throw new IllegalStateException("planted");
  }

  @Test
  void bindOverridesTheBidsAndKeepsConnections() {
    RdmaDevice device = start(new Intercepted("low", 1), new Intercepted("high", 2));
    Outstanding requests = new Outstanding(device);
    manager.bind("soft0", "low");
    manager.rescan();
    assertEquals("low", device.driver());
    requests.finish();
  }

  @Test
  void unbindFlushesAndHoldsUntilBind() {
    Outstanding requests = new Outstanding(start(new SoftDriver()));
    manager.unbind("soft0");
    requests.expectLoss("soft0 was unbound");
    manager.rescan();
    assertEquals(List.of(), manager.devices());
    manager.bind("soft0", "soft");
    new Outstanding(manager.device("soft0")).finish();
  }

  @Test
  void aRemovedDeviceFreesItsPortThoughNothingWasClosed() {
    RdmaDevice device = start(new SoftDriver());
    InetSocketAddress address =
        new InetSocketAddress(
            InetAddress.getLoopbackAddress(),
            Integer.parseInt(device.info().attributes().get(DeviceInfo.UDP_PORT)));
    assertThrows(RdmaException.class, () -> manager.add("twin", address));
    Outstanding requests = new Outstanding(device);
    manager.remove("soft0");
    manager.add("soft0", address);
    requests.expectLoss("soft0 was removed");
    assertEquals(
        RdmaException.Kind.DEVICE_LOST, assertThrows(RdmaException.class, device::open).kind());
    assertEquals(List.of(), manager.resources());
    new Outstanding(manager.deviceFor(address.getAddress())).finish();
  }

  @Test
  void aThreadStuckInTheDriverMakesTheSwapGiveUpAndOthersCarryOn() throws Exception {
    CountDownLatch stuck = new CountDownLatch(1);
    Semaphore release = new Semaphore(0);
    RdmaDevice device =
        start(
            new Intercepted(
                "soft",
                1,
                before(
                    "poll",
                    () -> {
                      if (Thread.currentThread().getName().equals("stuck")) {
                        stuck.countDown();
                        release.acquire();
                      }
                      return null;
                    })));
    Outstanding requests = new Outstanding(device);
    Thread thread = new Thread(End.open(device, 1)::expectNothing, "stuck");
    thread.start();
    stuck.await();

    String refusal =
        assertThrows(RdmaException.class, () -> manager.swap("soft0", "soft")).getMessage();
    assertTrue(
        refusal.contains("waiting for a thread inside the old driver")
            && refusal.endsWith("goes on serving"),
        refusal);
    assertTrue(
        assertThrows(RdmaException.class, () -> manager.remove("soft0"))
            .getMessage()
            .contains("stuck"));
    requests.finish();

    release.release();
    thread.join();
    manager.swap("soft0", "soft");
  }

  @Test
  void noSwapStartsWhileAnEarlierOneIsStuckInThePause() {
    AtomicBoolean first = new AtomicBoolean(true);
    Semaphore release = new Semaphore(0);
    Outstanding requests =
        new Outstanding(
            start(
                new Intercepted(
                    "soft",
                    1,
                    before(
                        "tryPause",
                        () -> {
                          release.acquireUninterruptibly(first.getAndSet(false) ? 1 : 0);
                          return null;
                        }))));
    assertTrue(
        assertThrows(RdmaException.class, () -> manager.swap("soft0", "soft"))
            .getMessage()
            .contains("the old driver's pause"));
    assertTrue(
        assertThrows(RdmaException.class, () -> manager.swap("soft0", "soft"))
            .getMessage()
            .contains("stuck"));
    release.release();
    await().ignoreExceptions().until(() -> manager.swap("soft0", "soft") != null);
    requests.finish();
  }

  @Test
  void aSuccessorMayNotTakeFeaturesAway() {
    Outstanding requests =
        new Outstanding(
            start(
                new Intercepted("full", 2),
                new Intercepted(
                    "poor",
                    1,
                    (method, real) ->
                        method.equals("capabilities")
                            ? new Capabilities(1, Set.of(Feature.SEND), 1, 1, 1, 0, 1, 1)
                            : real.call())));
    assertTrue(
        assertThrows(RdmaException.class, () -> manager.swap("soft0", "poor"))
            .getMessage()
            .contains("it lacks [WRITE, READ"));
    assertTrue(
        assertThrows(RdmaException.class, () -> manager.bind("soft0", "poor"))
            .getMessage()
            .contains("unbind it first"));
    requests.finish();
  }

  @Test
  void aDriverThatThrowsInAPostFailsOnlyThatQueue() {
    AtomicBoolean broken = new AtomicBoolean();
    RdmaDevice device =
        start(
            new Intercepted(
                "soft",
                1,
                before("postReceive", () -> broken.getAndSet(false) && (Boolean) fail())));
    Outstanding others = new Outstanding(device);
    End end = End.open(device, 8);
    broken.set(true);
    end.receive(1, 0, 8);
    assertTrue(end.expect(1, Status.FLUSHED).explanation().contains("planted"));
    others.finish();
  }

  @Test
  void listenersThatThrowOrBlockHarmNobody() throws InterruptedException {
    RdmaDevice device = start(new SoftDriver());
    Semaphore never = new Semaphore(0);
    List<DeviceEvent.Kind> heard = new CopyOnWriteArrayList<>();
    manager.subscribe(event -> never.acquireUninterruptibly());
    manager.subscribe(
        event -> {
          heard.add(event.kind());
          fail();
        });
    End blocked = End.open(device, 8);
    End throwing = End.open(device, 8);
    CountDownLatch called = new CountDownLatch(2);
    blocked
        .completions()
        .whenReady(
            () -> {
              called.countDown();
              never.acquireUninterruptibly();
            });
    throwing
        .completions()
        .whenReady(
            () -> {
              called.countDown();
              fail();
            });
    End.connect(blocked.queuePair(), throwing.queuePair(), End.patient().build());
    throwing.receive(1, 0, 8);
    blocked.post(new SendBatch().send(2, blocked.memory(), 0, 8));
    called.await();

    manager.swap("soft0", "soft");
    blocked.expect(2, Opcode.SEND, 8);
    throwing.expect(1, Opcode.RECEIVE, 8);
    manager.remove("soft0");
    await()
        .until(
            () ->
                heard.equals(
                    List.of(
                        DeviceEvent.Kind.SWAPPED,
                        DeviceEvent.Kind.UNBOUND,
                        DeviceEvent.Kind.REMOVED)));
    never.release(100);
  }

  @Test
  void aRegisteredBufferIsHeldUntilItsRegionCloses() {
    RdmaContext context = start(new SoftDriver()).open();
    ByteBuffer buffer = ByteBuffer.allocateDirect(64);
    WeakReference<ByteBuffer> weak = new WeakReference<>(buffer);
    context.register(buffer);
    buffer = null;
    System.gc();
    assertNotNull(weak.get());
    context.close();
    await()
        .until(
            () -> {
              System.gc();
              return weak.get() == null;
            });
  }

  @Test
  void memoryThatCouldMoveOrBeFreedIsRefused() throws ReflectiveOperationException {
    RdmaContext context = start(new SoftDriver()).open();
    assertThrows(IllegalArgumentException.class, () -> context.register(ByteBuffer.allocate(8)));
    assertThrows(
        IllegalArgumentException.class,
        () ->
            context.register(ByteBuffer.allocateDirect(8).asReadOnlyBuffer(), Access.REMOTE_WRITE));
    if (Runtime.version().feature() >= 22) {
      assertThrows(IllegalArgumentException.class, () -> context.register(arenaBuffer("ofShared")));
      assertThrows(
          IllegalArgumentException.class, () -> context.register(arenaBuffer("ofConfined")));
      assertEquals(8, context.register(arenaBuffer("ofAuto")).length());
    }
  }

  private static ByteBuffer arenaBuffer(String kind) throws ReflectiveOperationException {
    Class<?> arena = Class.forName("java.lang.foreign.Arena");
    Object segment =
        arena.getMethod("allocate", long.class).invoke(arena.getMethod(kind).invoke(null), 8L);
    return (ByteBuffer)
        Class.forName("java.lang.foreign.MemorySegment").getMethod("asByteBuffer").invoke(segment);
  }

  @Test
  void closingTheManagerFlushesAndEndsItsThreads() {
    Outstanding requests = new Outstanding(start(new SoftDriver()));
    manager.close();
    requests.expectLoss("the device manager has stopped");
    await()
        .untilAsserted(
            () ->
                assertEquals(
                    List.of(),
                    Thread.getAllStackTraces().keySet().stream()
                        .map(Thread::getName)
                        .filter(name -> name.startsWith("hotverbs-"))
                        .toList()));
  }
}
