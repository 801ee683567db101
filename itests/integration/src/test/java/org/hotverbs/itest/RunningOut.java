package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.hotverbs.conformance.End;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.metrics.Metrics;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.SendBatch;

/** The shortages as the manager, a software device and the metrics server meet them. */
final class RunningOut extends ShortageScenario {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  private final Path devices;
  private final DeviceManager manager;
  private final Metrics metrics;
  private final RdmaDevice device;
  private final End here;
  private final End there;
  private final Set<String> heardOf = ConcurrentHashMap.newKeySet();

  private RunningOut(Path sysfs) throws IOException {
    devices = sysfs.resolve("class/infiniband");
    Files.createDirectories(devices.resolve("old0"));
    manager =
        DeviceManager.open(
            Settings.of(Map.of(Settings.SYSFS, sysfs.toString(), Settings.RESCAN_MILLIS, "100")),
            List.of(new SoftDriver()));
    manager.subscribe(event -> heardOf.add(event.device()));
    metrics = Metrics.serve(manager, ANY_PORT);
    device = manager.device("soft0");
    here = End.open(device, 8);
    there = End.open(device, 8);
    End.connect(here.queuePair(), there.queuePair(), End.patient().ackTimeout(20).build());
  }

  public static void main(String[] arguments) {
    runAndExit(arguments[0], () -> new RunningOut(Path.of(arguments[1])));
  }

  @Override
  void withNoDescriptors() throws InterruptedException {
    Shortage shortage = Shortage.ofDescriptors();
    assertNames("Too many open files", manager::rescan);
    assertNames("Too many open files", () -> manager.add("soft1", ANY_PORT));
    exchange();
    assertEquals(0, here.completions().await(new Completions(1), Duration.ofMillis(300)));
    shortage.end();
  }

  @Override
  void withNoThreads() throws IOException, InterruptedException {
    // Idle workers would stand in for new threads, so listeners that block tie them up.
    CountDownLatch release = new CountDownLatch(1);
    CountDownLatch ready = new CountDownLatch(1);
    Shortage shortage = Shortage.ofThreads();
    for (int i = 0; i < 8; i++) {
      manager.follow(event -> block(release));
    }
    assertNames("native thread", () -> manager.add("soft1", ANY_PORT));
    assertNames("native thread", () -> manager.swap("soft0", "soft"));
    assertThrows(IOException.class, this::health);
    there.completions().whenReady(ready::countDown);
    exchange();
    shortage.end();
    ready.await();
    release.countDown();
  }

  private static void block(CountDownLatch release) {
    assertDoesNotThrow(() -> release.await());
  }

  @Override
  void withNoHeap() {
    for (int round = 0; round < 300; round++) {
      exchange();
    }
    Logger.getLogger("").addHandler(new BrokenHandler());
    Outstanding requests = new Outstanding(device);
    // Longer than the HTTP server sleeps.
    Shortage.ofHeapFor(1_500_000_000);
    requests.finish();
  }

  @Override
  void withNoDirectMemory() {
    Shortage shortage = Shortage.ofDirectMemory();
    assertNames("MaxDirectMemorySize", () -> here.context().allocate(4096));
    assertNames("direct buffer memory", () -> manager.add("soft1", ANY_PORT));
    exchange();
    shortage.end();
  }

  @Override
  void useEverything() throws IOException {
    exchange();
    Files.createDirectories(devices.resolve("new0"));
    await().atMost(End.PATIENCE).until(() -> heardOf.contains("new0"));
    assertEquals(
        List.of(),
        manager.events().stream()
            .filter(event -> Set.of("old0", "soft0").contains(event.device()))
            .map(DeviceEvent::kind)
            .filter(
                kind ->
                    !Set.of(
                            DeviceEvent.Kind.ADDED,
                            DeviceEvent.Kind.BOUND,
                            DeviceEvent.Kind.SWAP_FAILED)
                        .contains(kind))
            .toList());
    manager.add("soft1", ANY_PORT);
    Outstanding requests = new Outstanding(manager.device("soft1"));
    manager.swap("soft1", "soft");
    requests.finish();
    assertEquals(503, health(), "no kernel device has a driver");
    Logger.getLogger("").warning("logging works");
  }

  private void exchange() {
    there.receive(1, 0, 8);
    here.post(new SendBatch().send(2, here.memory(), 0, 8));
    there.expect(1, Opcode.RECEIVE, 8);
    here.expect(2, Opcode.SEND, 8);
  }

  private int health() throws IOException {
    HttpURLConnection connection =
        (HttpURLConnection)
            URI.create("http://127.0.0.1:" + metrics.address().getPort() + "/health")
                .toURL()
                .openConnection();
    connection.setReadTimeout((int) End.PATIENCE.toMillis());
    return connection.getResponseCode();
  }

  /** Fails on the product's records, whether or not there is heap for them. */
  private static final class BrokenHandler extends Handler {
    @Override
    public void publish(LogRecord entry) {
      if (entry.getLoggerName().startsWith("org.hotverbs")) {
        throw new AssertionError("planted");
      }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
