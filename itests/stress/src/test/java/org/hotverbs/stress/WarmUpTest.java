package org.hotverbs.stress;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.manager.internal.ManagerView;
import org.hotverbs.manager.internal.handles.Owner;
import org.hotverbs.manager.internal.lifecycle.DriverEntry;
import org.hotverbs.manager.internal.lifecycle.DriverJar;
import org.hotverbs.manager.internal.lifecycle.DriverLoader;
import org.hotverbs.manager.internal.lifecycle.Lifecycle;
import org.hotverbs.manager.internal.lifecycle.ManagerContext;
import org.hotverbs.manager.internal.lifecycle.Swapper;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.spi.Driver;
import org.hotverbs.spi.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a swap runs traffic through the new driver first, and that nobody else notices. */
class WarmUpTest {
  private final SoftDriver soft = new SoftDriver();
  private final Map<String, Map<String, Long>> countersAtEnd = new ConcurrentHashMap<>();
  private List<DeviceInfo> offered = soft.warmUpDevices();
  private DeviceManager manager;

  private final class Observed implements Driver, DriverLoader {
    @Override
    public String name() {
      return "observed";
    }

    @Override
    public int bid(DeviceInfo device) {
      return soft.bid(device);
    }

    @Override
    public List<DeviceInfo> warmUpDevices() {
      return offered;
    }

    @Override
    public Session newSession(DeviceInfo device) {
      Session real = soft.newSession(device);
      return (Session)
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {Session.class},
              (proxy, method, arguments) -> {
                if (method.getName().equals("pause") && offered.contains(device)) {
                  countersAtEnd.put(device.name(), real.counters(1));
                }
                return method.invoke(real, arguments);
              });
    }

    @Override
    public List<DriverEntry> load(DriverJar jar) {
      return List.of(entry());
    }

    DriverEntry entry() {
      return new DriverEntry(this, new DriverEntry.Origin(null, null, 0, null));
    }

    @Override
    public List<DriverEntry> copy(DriverEntry original) {
      return List.of(entry());
    }

    @Override
    public void unload(DriverEntry entry) {}
  }

  private void start(long warmUpMillis) {
    Observed driver = new Observed();
    Lifecycle lifecycle =
        new Lifecycle(
            new ManagerContext(Settings.of(Map.of(Settings.WARM_UP_MILLIS, "" + warmUpMillis))));
    lifecycle.addDriver(driver.entry());
    lifecycle.start();
    manager =
        new ManagerView(
            lifecycle, new Swapper(lifecycle, driver), new Owner("test"), lifecycle::close);
  }

  /** Swaps until one comes late enough after the last to be warmed up. */
  private void swapWarmed() {
    await()
        .until(
            () -> {
              manager.swap("soft0", "observed");
              return !countersAtEnd.isEmpty();
            });
  }

  @AfterEach
  void close() {
    manager.close();
  }

  @Test
  void bothWiresCarryTrafficOnDevicesThatAreNeverListed() {
    start(50);
    manager.device("soft0").open();
    swapWarmed();
    assertEquals(2, countersAtEnd.size());
    assertEquals(
        List.of(false, true),
        countersAtEnd.values().stream()
            .map(counters -> counters.get("shm_sent_packets") > 0)
            .sorted()
            .toList());
    assertTrue(countersAtEnd.values().stream().allMatch(each -> each.get("sent_packets") > 100));
    assertEquals(0, manager.device("soft0").counters(1).get("sent_packets"));
    assertEquals(
        List.of("soft0"), manager.events().stream().map(DeviceEvent::device).distinct().toList());
  }

  @Test
  void aWarmUpThatFailsDoesNotStopTheSwap() {
    DeviceInfo unusable =
        offered.get(1).toBuilder().attribute(DeviceInfo.ADDRESS, "0.0.0.0").build();
    offered = List.of(offered.get(0), unusable);
    start(1);
    manager.device("soft0").open();
    swapWarmed();
    assertEquals(0, countersAtEnd.get(offered.get(0).name()).get("sent_packets"));
  }

  @ParameterizedTest
  @CsvSource({"1, false", "0, true", "600000, true"})
  void thereIsNoneIfUnusedTurnedOffOrJustSwapped(long warmUpMillis, boolean inUse) {
    start(warmUpMillis);
    if (inUse) {
      manager.device("soft0").open();
    }
    manager.swap("soft0", "observed");
    assertEquals(Map.of(), countersAtEnd);
  }
}
