package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.hotverbs.conformance.Done;
import org.hotverbs.conformance.End;
import org.hotverbs.conformance.Sleeper;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.kernel.Program;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.DeviceEvent.Kind;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Devices come and go under a manager that only uevents can tell. No test closes a handle. */
class HotPlugInGuest {
  private final SpareDevice spare = new SpareDevice();
  private final AtomicInteger opensToFail = new AtomicInteger();
  private final DeviceManager manager = Managers.with(new RxeThatMayFail());
  private final Listener events = new Listener(manager);

  @AfterEach
  void stop() {
    manager.close();
    spare.close();
  }

  @Test
  void aDeviceThatAppearsAfterTheStartIsBound() {
    assertThrows(RdmaException.class, () -> manager.device("spare"));
    plugIn().exchange();
    assertEquals(
        List.of(Kind.ADDED, Kind.BOUND),
        events.about("spare").stream().map(DeviceEvent::kind).limit(2).toList());
  }

  @Test
  void twentyDeletesUnderTrafficFailEveryRequestAndLeakNothing() throws IOException {
    Connection bystander = Connection.open(manager.device("rxe0"), manager.device("rxe1"));
    deleteUnderTraffic();
    Footprint before = Footprint.now();
    List<Long> millis = new ArrayList<>();
    for (int round = 0; round < 20; round++) {
      millis.add(deleteUnderTraffic().toMillis());
    }
    System.out.println("rdma link delete took, in ms: " + millis.stream().sorted().toList());
    await()
        .atMost(Duration.ofSeconds(90))
        .untilAsserted(() -> Footprint.now().assertWithin(before));
    System.out.println("before: " + before + ", after: " + Footprint.now());
    bystander.exchange();
    assertEquals(List.of(), events.about("rxe0"));
  }

  @Test
  void aRenameKeepsConnections() {
    Connection connection = plugIn();
    RdmaDevice device = manager.device("spare");
    Writes writes = new Writes(connection);
    writes.awaitProgress();
    Program.run("rdma dev set spare name renamed");
    assertEquals("was spare", events.expect(Kind.RENAMED, "renamed").detail());
    assertEquals("renamed", device.name());
    assertThrows(RdmaException.class, () -> manager.device("spare"));
    manager.swap("renamed", "rxe");
    writes.awaitProgress();
    assertEquals(List.of(), writes.stop());
    Connection.open(manager.device("renamed"), device).exchange();
  }

  @Test
  void deletingTheInterfaceTakesTheDeviceAway() {
    Program.run("ip link add doomed0 up type dummy");
    Program.run("rdma link add doomed type rxe netdev doomed0");
    events.expect(Kind.BOUND, "doomed");
    Program.run("ip link delete doomed0");
    events.expect(Kind.REMOVED, "doomed");
  }

  @Test
  void aFirstOpenThatFailsIsTriedAgain() {
    opensToFail.set(1);
    plugIn().exchange();
    assertEquals(0, opensToFail.get());
  }

  @Test
  void aNodeThatTheLibraryRefusesIsExplainedAndBoundOnceMended() {
    plugIn();
    Path node = manager.status("spare").info().node();
    Program.run("mount --bind /dev/null " + node);
    try (DeviceManager late = Managers.with(new RxeDriver())) {
      try {
        assertNull(late.status("spare").driver());
        assertTrue(
            late.status("spare").reason().contains(node.toString()), late.status("spare").reason());
        assertEquals("rxe", late.status("rxe0").driver());
      } finally {
        Program.run("umount --lazy " + node);
      }
      late.rescan();
      Connection.open(late.device("spare"), late.device("spare")).exchange();
    }
  }

  private Connection plugIn() {
    spare.plugIn();
    events.expect(Kind.BOUND, "spare");
    return Connection.open(manager.device("spare"), manager.device("spare"));
  }

  private Duration deleteUnderTraffic() {
    Connection connection = plugIn();
    connection.exchange();
    End idle = connection.there();
    LongStream.range(0, End.DEPTH).forEach(id -> idle.receive(id, 4096, 8));
    Sleeper sleeper = Sleeper.on(idle.completions());
    Writes writes = new Writes(connection);
    writes.awaitProgress();

    Duration took = spare.unplug();

    List<Done> failed = new ArrayList<>(List.of(sleeper.completion()));
    failed.addAll(idle.take(End.DEPTH - 1));
    assertEquals(LongStream.range(0, End.DEPTH).boxed().toList(), Done.ids(failed));
    failed.addAll(writes.stop());
    for (Done done : failed) {
      assertEquals(Status.DEVICE_LOST, done.status(), done::toString);
      assertTrue(done.explanation().contains("spare was removed"), done::toString);
    }
    for (Executable call : List.<Executable>of(idle::expectNothing, () -> idle.receive(0, 0, 8))) {
      String refusal = assertThrows(RdmaException.class, call).getMessage();
      assertTrue(refusal.contains("spare was removed"), refusal);
    }
    events.expect(Kind.REMOVED, "spare");
    return took;
  }

  /** What this process holds of the things that a lost device could leak. */
  private record Footprint(
      long descriptors, long threads, long deviceMappings, long pinnedKibibytes) {
    static Footprint now() throws IOException {
      String status = Files.readString(Path.of("/proc/self/status"));
      return new Footprint(
          new File("/proc/self/fd").list().length,
          ManagementFactory.getThreadMXBean().getThreadCount(),
          Files.readAllLines(Path.of("/proc/self/maps")).stream()
              .filter(line -> line.contains("/dev/infiniband/"))
              .count(),
          Long.parseLong(status.replaceFirst("(?s).*VmPin:\\s*(\\d+).*", "$1")));
    }

    void assertWithin(Footprint before) {
      assertTrue(
          descriptors <= before.descriptors
              && threads <= before.threads
              && deviceMappings <= before.deviceMappings
              && pinnedKibibytes <= before.pinnedKibibytes,
          () -> before + " became " + this);
    }
  }

  private final class RxeThatMayFail implements Driver {
    private final Driver rxe = new RxeDriver();

    @Override
    public String name() {
      return rxe.name();
    }

    @Override
    public int bid(DeviceInfo device) {
      return rxe.bid(device);
    }

    @Override
    public Session newSession(DeviceInfo device) {
      if (opensToFail.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
        throw new RdmaException(RdmaException.Kind.UNAVAILABLE, "the device is not ready");
      }
      return rxe.newSession(device);
    }
  }
}
