package org.hotverbs.metrics.internal;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.manager.Resource;
import org.hotverbs.manager.Totals;
import org.hotverbs.rdma.DeviceEvent;

/** All metrics, read afresh for each scrape. */
public final class Page {
  private Page() {}

  public static String text(DeviceManager manager) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      PrometheusTextFormatWriter.create().write(bytes, collect(manager));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toString(StandardCharsets.UTF_8);
  }

  static MetricSnapshots collect(DeviceManager manager) {
    Samples samples = new Samples();
    List<DeviceStatus> devices = manager.statuses();
    PortSamples.add(samples, manager, devices);
    addBindings(samples, devices, manager.drivers());
    addResources(samples, manager.resources());
    addTotals(samples, manager.totals());
    ChannelSamples.add(samples);
    return samples.snapshots();
  }

  private static void addBindings(
      Samples samples, List<DeviceStatus> devices, List<DriverStatus> drivers) {
    for (DeviceStatus device : devices) {
      samples.gauge(
          "hotverbs_device_bound",
          "1 if a driver serves the device.",
          Samples.labels("device", device.info().name()),
          device.driver() == null ? 0 : 1);
    }
    samples.info(
        "hotverbs_binding",
        "Which driver serves a device.",
        drivers.stream()
            .flatMap(
                driver ->
                    driver.devices().stream()
                        .map(
                            device ->
                                Samples.labels(
                                    "device",
                                    device,
                                    "driver",
                                    driver.name(),
                                    "version",
                                    driver.version())))
            .toList());
    drivers.stream()
        .collect(
            Collectors.toMap(
                driver -> Samples.labels("driver", driver.name()),
                driver -> driver.reason() == null,
                Boolean::logicalOr))
        .forEach(
            (labels, available) ->
                samples.gauge(
                    "hotverbs_driver_available",
                    "1 if the driver has what it needs.",
                    labels,
                    available ? 1 : 0));
  }

  private static void addResources(Samples samples, List<Resource> resources) {
    resources.stream()
        .collect(
            Collectors.groupingBy(
                it ->
                    Samples.labels(
                        "device", it.device(), "owner", it.owner(), "type", lower(it.type())),
                Collectors.summingDouble(it -> 1)))
        .forEach(
            (labels, count) ->
                samples.gauge(
                    "hotverbs_resources", "Open contexts, queues and regions.", labels, count));
    resources.stream()
        .filter(it -> it.type() == Resource.Type.REGION)
        .collect(
            Collectors.groupingBy(
                it -> Samples.labels("device", it.device(), "owner", it.owner()),
                Collectors.summingDouble(it -> (double) Objects.requireNonNullElse(it.size(), 0L))))
        .forEach(
            (labels, bytes) ->
                samples.gauge("hotverbs_registered_bytes", "Registered memory.", labels, bytes));
  }

  private static void addTotals(Samples samples, Totals totals) {
    totals
        .events()
        .forEach(
            (kind, count) ->
                samples.counter(
                    "hotverbs_events",
                    "Events in the lives of devices.",
                    Samples.labels("kind", lower(kind)),
                    (double) count));
    long swaps = totals.events().getOrDefault(DeviceEvent.Kind.SWAPPED, 0L);
    String help = "Attempts to replace a driver.";
    samples.counter("hotverbs_swaps", help, Samples.labels("result", "swapped"), (double) swaps);
    samples.counter(
        "hotverbs_swaps",
        help,
        Samples.labels("result", "failed"),
        (double) totals.events().getOrDefault(DeviceEvent.Kind.SWAP_FAILED, 0L));

    ClassicHistogramBuckets.Builder buckets = ClassicHistogramBuckets.builder();
    long shorter = 0;
    for (Map.Entry<Duration, Long> upTo : totals.pausesUpTo().entrySet()) {
      buckets.bucket(upTo.getKey().toNanos() / 1e9, upTo.getValue() - shorter);
      shorter = upTo.getValue();
    }
    samples.add(
        HistogramSnapshot.builder()
            .name("hotverbs_swap_pause_seconds")
            .help("How long swaps kept the gates closed.")
            .dataPoint(
                HistogramSnapshot.HistogramDataPointSnapshot.builder()
                    .classicHistogramBuckets(
                        buckets.bucket(Double.POSITIVE_INFINITY, swaps - shorter).build())
                    .sum(totals.pauseSum().toNanos() / 1e9)
                    .build())
            .build());
  }

  private static String lower(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
