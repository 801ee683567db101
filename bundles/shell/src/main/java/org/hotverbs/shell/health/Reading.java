package org.hotverbs.shell.health;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;

/** A port's counters at one moment. */
public record Reading(DeviceInfo device, PortInfo port, Map<String, Long> counters, long nanos) {

  public static List<Reading> ofAllPorts(DeviceManager manager) {
    List<Reading> readings = new ArrayList<>();
    for (DeviceStatus status : manager.statuses()) {
      DeviceInfo device = status.info();
      for (PortInfo port : device.ports()) {
        readings.add(new Reading(device, port, manager.counters(device, port), System.nanoTime()));
      }
    }
    return readings;
  }

  /** Returns the earlier reading of this port, or this one if the port is new. */
  Reading earlierIn(List<Reading> earlier) {
    return earlier.stream()
        .filter(it -> it.device.name().equals(device.name()) && it.port.number() == port.number())
        .findFirst()
        .orElse(this);
  }

  /** A counter that went back was reset, and has not risen. */
  long rise(String counter, Reading earlier) {
    long now = counters.getOrDefault(counter, 0L);
    return Math.max(0, now - earlier.counters.getOrDefault(counter, now));
  }

  List<String> errorCounters() {
    return counters.keySet().stream().filter(CounterNames::isError).toList();
  }

  /** Leaves out a counter that has a wider twin, which counts on. */
  List<String> stuckCounters() {
    return counters.keySet().stream()
        .filter(name -> isStuck(name) && !counters.containsKey(name + "_64"))
        .toList();
  }

  /** Says whether the port has this counter, and it has not stopped. */
  boolean counts(String counter) {
    return counters.containsKey(counter) && !isStuck(counter);
  }

  private boolean isStuck(String counter) {
    return CounterNames.isStuck(counter, counters.getOrDefault(counter, 0L));
  }
}
