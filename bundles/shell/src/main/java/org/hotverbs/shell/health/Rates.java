package org.hotverbs.shell.health;

import java.util.List;
import org.hotverbs.rdma.device.PortInfo;
import org.jspecify.annotations.Nullable;

/**
 * What a port did in each second between two readings. A rate that the port does not count is null.
 */
public record Rates(
    String device,
    int port,
    PortInfo.State state,
    @Nullable Double receivedBytes,
    @Nullable Double sentBytes,
    @Nullable Double packets,
    double errors,
    long allErrors) {
  public static List<Rates> between(List<Reading> before, List<Reading> after) {
    return after.stream().map(now -> of(now.earlierIn(before), now)).toList();
  }

  private static Rates of(Reading before, Reading now) {
    double seconds = Math.max(1, now.nanos() - before.nanos()) / 1e9;
    return new Rates(
        now.device().name(),
        now.port().number(),
        now.port().state(),
        rate(CounterNames.RECEIVED_BYTES, before, now, seconds),
        rate(CounterNames.SENT_BYTES, before, now, seconds),
        rate(CounterNames.PACKETS, before, now, seconds),
        now.errorCounters().stream().mapToLong(name -> now.rise(name, before)).sum() / seconds,
        now.errorCounters().stream()
            .mapToLong(name -> Math.max(0, now.counters().getOrDefault(name, 0L)))
            .sum());
  }

  private static @Nullable Double rate(
      List<CounterNames.Sum> choices, Reading before, Reading now, double seconds) {
    for (CounterNames.Sum sum : choices) {
      if (sum.counters().stream().allMatch(now::counts)) {
        long rise = sum.counters().stream().mapToLong(name -> now.rise(name, before)).sum();
        return rise / seconds * sum.unit();
      }
    }
    return null;
  }
}
