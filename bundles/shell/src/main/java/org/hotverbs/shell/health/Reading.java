package org.hotverbs.shell.health;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.device.DeviceInfo;
import org.hotverbs.rdma.device.PortInfo;

/** A port's counters at one moment, and what their names mean. */
public record Reading(DeviceInfo device, PortInfo port, Map<String, Long> counters, long nanos) {
  /** InfiniBand's error counters, by their width in bits. They stop at their maximum. */
  private static final Map<String, Integer> LINK_ERRORS =
      Map.ofEntries(
          Map.entry("symbol_error", 16),
          Map.entry("link_error_recovery", 8),
          Map.entry("link_downed", 8),
          Map.entry("port_rcv_errors", 16),
          Map.entry("port_rcv_remote_physical_errors", 16),
          Map.entry("port_rcv_switch_relay_errors", 16),
          Map.entry("port_xmit_discards", 16),
          Map.entry("port_xmit_constraint_errors", 8),
          Map.entry("port_rcv_constraint_errors", 8),
          Map.entry("local_link_integrity_errors", 4),
          Map.entry("excessive_buffer_overrun_errors", 4),
          Map.entry("VL15_dropped", 16));

  /**
   * Each driver names its own. A flush is what closing a busy queue does, and an RNR is flow
   * control.
   */
  private static final Pattern OTHER_ERRORS =
      Pattern.compile(
          "(?!.*(flush|rnr)).*(err|out_of_|discard|drop|icrc|malformed|invalid|ack_timeout).*");

  public static List<Reading> ofAllPorts(DeviceManager manager) {
    List<Reading> readings = new ArrayList<>();
    for (DeviceStatus status : manager.statuses()) {
      for (PortInfo port : status.info().ports()) {
        try {
          readings.add(
              new Reading(
                  status.info(),
                  port,
                  manager.counters(status.info().name(), port.number()),
                  System.nanoTime()));
        } catch (RdmaException | IllegalArgumentException removedMeanwhile) {
          break;
        }
      }
    }
    return readings;
  }

  static boolean isError(String counter) {
    return isLinkError(counter) || OTHER_ERRORS.matcher(counter).matches();
  }

  static boolean isLinkError(String counter) {
    return LINK_ERRORS.containsKey(counter);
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
    return counters.keySet().stream().filter(Reading::isError).toList();
  }

  List<String> stuckCounters() {
    return counters.entrySet().stream()
        .filter(it -> isError(it.getKey()) || it.getKey().equals("port_xmit_wait"))
        .filter(
            it ->
                it.getValue() == (1L << LINK_ERRORS.getOrDefault(it.getKey(), Integer.SIZE)) - 1
                    || it.getValue() == -1)
        .map(Map.Entry::getKey)
        .toList();
  }
}
