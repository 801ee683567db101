package org.hotverbs.manager.internal.lifecycle;

import java.time.Duration;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.hotverbs.manager.Totals;
import org.hotverbs.rdma.DeviceEvent;

/** Counts events and pauses. Used under the event log's monitor. */
final class Tally {
  private final Map<DeviceEvent.Kind, Long> events =
      new java.util.EnumMap<>(DeviceEvent.Kind.class);
  private final SortedMap<Duration, Long> pausesUpTo = new TreeMap<>();
  private Duration pauseSum = Duration.ZERO;

  Tally() {
    Stream.of(DeviceEvent.Kind.values()).forEach(kind -> events.put(kind, 0L));
    LongStream.of(50, 100, 250, 500, 1000, 2500, 10_000, 50_000, 250_000, 1_000_000)
        .forEach(micros -> pausesUpTo.put(Duration.ofNanos(micros * 1000), 0L));
  }

  void count(DeviceEvent.Kind kind) {
    events.merge(kind, 1L, Long::sum);
  }

  void count(Duration pause) {
    pausesUpTo.tailMap(pause).replaceAll((bound, count) -> count + 1);
    pauseSum = pauseSum.plus(pause);
  }

  Totals totals() {
    return new Totals(events, pausesUpTo, pauseSum);
  }
}
