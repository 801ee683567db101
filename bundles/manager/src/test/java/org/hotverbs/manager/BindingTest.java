package org.hotverbs.manager;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which devices are found, and which driver gets each. */
class BindingTest {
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

  private List<DeviceEvent.Kind> events() {
    return manager.events().stream().map(DeviceEvent::kind).toList();
  }

  private static IdleDriver.Hook before(String name, Callable<?> action) {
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
  void theHighestBidderThatWorksGetsTheDevice() {
    Driver badBidder =
        new Driver() {
          @Override
          public String name() {
            return "bad-bid";
          }

          @Override
          public int bid(DeviceInfo device) {
            return (Integer) fail();
          }

          @Override
          public Session newSession(DeviceInfo device) {
            return (Session) fail();
          }
        };
    RdmaDevice device =
        start(
            new IdleDriver("low", 1),
            badBidder,
            new IdleDriver("good", 5),
            new IdleDriver(
                "broken",
                9,
                (method, real) ->
                    method.equals("open") || method.equals("restore") ? fail() : real.call()));
    assertEquals("good", device.driver());
    assertEquals(List.of("broken", "good", "low"), manager.status("soft0").candidates());
  }

  @Test
  void aDeviceWhoseFirstOpenFailsIsListedAndThenBound() {
    AtomicBoolean ready = new AtomicBoolean();
    assertNull(
        start(new IdleDriver("late", 1, before("open", () -> ready.get() || (Boolean) fail()))));
    assertTrue(manager.status("soft0").reason().contains("planted"));
    assertTrue(
        assertThrows(RdmaException.class, () -> manager.device("soft0"))
            .getMessage()
            .contains("planted"));
    ready.set(true);
    await().until(() -> "late".equals(manager.status("soft0").driver()));
  }

  @Test
  void devicesInSysfsComeAreRenamedAndGo() throws IOException {
    start(new IdleDriver("soft", 1));
    Path device = Files.createDirectories(sysfs.resolve("class/infiniband/a"));
    await().until(() -> manager.statuses().size() == 2);
    Files.move(device, device.resolveSibling("b"));
    await().until(() -> manager.statuses().get(0).info().name().equals("b"));
    Files.delete(device.resolveSibling("b"));
    await().until(() -> events().size() == 5);
    assertEquals(
        List.of(DeviceEvent.Kind.ADDED, DeviceEvent.Kind.RENAMED, DeviceEvent.Kind.REMOVED),
        events().subList(2, 5));
  }
}
