package org.hotverbs.manager.internal;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DevicesMXBean;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.manager.internal.handles.Owner;
import org.hotverbs.manager.internal.lifecycle.Lifecycle;
import org.hotverbs.manager.internal.lifecycle.Swapper;
import org.hotverbs.spi.JmxRegistration;

/** Lets operators find a running manager from outside: by {@code attach --pid}, and through JMX. */
public final class Visibility implements AutoCloseable {
  private static final List<Visibility> RUNNING = new CopyOnWriteArrayList<>();
  private static final Duration JMX_INTERVAL = Duration.ofSeconds(2);

  private final Lifecycle lifecycle;
  private final Owner operator = new Owner("operator");
  private final DeviceManager view;
  private final JmxRegistration bean;

  public Visibility(Lifecycle lifecycle, Swapper swapper) {
    this.lifecycle = lifecycle;
    view = new ManagerView(lifecycle, swapper, operator, operator::closeAll);
    bean = new JmxRegistration("Devices", () -> new Devices(view));
    RUNNING.add(this);
    lookForJmx();
  }

  /**
   * Returns the running managers that allow {@code attach --pid}, oldest first. The agent calls
   * this by reflection.
   */
  public static List<DeviceManager> attachable() {
    return RUNNING.stream()
        .filter(it -> it.lifecycle.managerContext().settings().allowsAttach())
        .map(it -> it.view)
        .toList();
  }

  @Override
  public void close() {
    RUNNING.remove(this);
    bean.close();
    operator.prepareToStop();
    operator.stop();
  }

  private void lookForJmx() {
    lifecycle
        .managerContext()
        .workers()
        .later(
            JMX_INTERVAL,
            () -> {
              if (!bean.registerIfWatched()) {
                lookForJmx();
              }
            });
  }

  private record Devices(DeviceManager manager) implements DevicesMXBean {
    @Override
    public List<Device> getDevices() {
      return manager.statuses().stream()
          .map(
              it ->
                  new Device(
                      it.info().name(),
                      it.driver(),
                      it.reason(),
                      it.info().ports().stream()
                          .map(
                              port ->
                                  new Port(
                                      port.number(),
                                      port.state().name(),
                                      manager.counters(it.info(), port)))
                          .toList()))
          .toList();
    }

    @Override
    public List<DriverStatus> getDrivers() {
      return manager.drivers();
    }

    @Override
    public Map<String, Long> getEventCounts() {
      return manager.totals().events().entrySet().stream()
          .collect(Collectors.toMap(it -> it.getKey().name(), Map.Entry::getValue));
    }
  }
}
