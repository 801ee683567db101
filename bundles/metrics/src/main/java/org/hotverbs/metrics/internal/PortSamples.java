package org.hotverbs.metrics.internal;

import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.rdma.device.PortInfo;

/** The devices' own figures, as node_exporter names them. */
final class PortSamples {
  private static final String NODE = "node_infiniband_";
  private static final double BYTES_PER_GIGABIT = 1e9 / Byte.SIZE;
  private static final Pattern NUMBERED = Pattern.compile("\\d{1,9}");

  private PortSamples() {}

  static void add(Samples samples, DeviceManager manager, List<DeviceStatus> devices) {
    samples.info(
        "node_infiniband",
        "What a device is.",
        devices.stream()
            .map(DeviceStatus::info)
            .map(
                info ->
                    Samples.labels(
                        "device",
                        info.name(),
                        "board_id",
                        info.boardId(),
                        "firmware_version",
                        info.firmware(),
                        "hca_type",
                        info.hcaType()))
            .toList());
    for (DeviceStatus device : devices) {
      for (PortInfo port : device.info().ports()) {
        Labels labels = Samples.labels("device", device.info().name(), "port", port.number());
        addState(samples, labels, port);
        manager
            .counters(device.info(), port)
            .forEach(
                (name, value) ->
                    addCounter(
                        samples, labels, name, Double.parseDouble(Long.toUnsignedString(value))));
      }
    }
  }

  private static void addState(Samples samples, Labels labels, PortInfo port) {
    if (port.state() != PortInfo.State.UNKNOWN) {
      samples.gauge(
          NODE + "state_id",
          "A port's state: 1 down, 2 init, 3 armed, 4 active.",
          labels,
          port.state().ordinal());
    }
    Matcher physical = NUMBERED.matcher(Objects.toString(port.physicalState(), ""));
    if (physical.lookingAt()) {
      samples.gauge(
          NODE + "physical_state_id",
          "A port's physical state: 2 polling, 3 disabled, 5 link up.",
          labels,
          Integer.parseInt(physical.group()));
    }
    Double rate = port.rateGbps();
    if (rate != null) {
      samples.gauge(
          NODE + "rate_bytes_per_second",
          "A port's signalling rate.",
          labels,
          rate * BYTES_PER_GIGABIT);
    }
  }

  private static void addCounter(Samples samples, Labels labels, String counter, double value) {
    String known = NodeNames.BY_COUNTER.get(counter);
    if (known == null) {
      samples.counter(
          "hotverbs_port_events",
          "A port's other counters, under the driver's names.",
          labels.merge(Samples.labels("name", counter)),
          value);
    } else if (NodeNames.IN_WORDS.contains(counter)) {
      samples.counter(
          NODE + known, "The port's " + counter + ", in bytes.", labels, value * Integer.BYTES);
    } else {
      samples.counter(NODE + known, "The port's " + counter + ".", labels, value);
    }
  }
}
