package org.hotverbs.metrics.internal;

import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers samples into their families, in any order. */
final class Samples {
  private final Map<String, CounterSnapshot.Builder> counters = new TreeMap<>();
  private final Map<String, GaugeSnapshot.Builder> gauges = new TreeMap<>();
  private final List<MetricSnapshot> others = new ArrayList<>();

  /** The name is given without its {@code _total}. */
  void counter(String name, String help, Labels labels, double value) {
    counters
        .computeIfAbsent(name, absent -> CounterSnapshot.builder().name(name).help(help))
        .dataPoint(
            CounterSnapshot.CounterDataPointSnapshot.builder().labels(labels).value(value).build());
  }

  void gauge(String name, String help, Labels labels, double value) {
    gauges
        .computeIfAbsent(name, absent -> GaugeSnapshot.builder().name(name).help(help))
        .dataPoint(
            GaugeSnapshot.GaugeDataPointSnapshot.builder().labels(labels).value(value).build());
  }

  void info(String name, String help, List<Labels> labels) {
    if (!labels.isEmpty()) {
      InfoSnapshot.Builder info = InfoSnapshot.builder().name(name).help(help);
      labels.stream()
          .distinct()
          .forEach(
              each ->
                  info.dataPoint(
                      InfoSnapshot.InfoDataPointSnapshot.builder().labels(each).build()));
      add(info.build());
    }
  }

  void add(MetricSnapshot family) {
    others.add(family);
  }

  /**
   * Makes labels of names and values. The format escapes line ends, but no other control character.
   */
  static Labels labels(@Nullable Object... pairs) {
    return Labels.of(
        Stream.of(pairs)
            .map(value -> Objects.toString(value, "").replaceAll("[\\p{Cc}\\p{Cf}]", "\uFFFD"))
            .toArray(String[]::new));
  }

  MetricSnapshots snapshots() {
    List<MetricSnapshot> all = new ArrayList<>(others);
    counters.values().forEach(family -> all.add(family.build()));
    gauges.values().forEach(family -> all.add(family.build()));
    return new MetricSnapshots(all);
  }
}
