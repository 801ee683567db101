package org.hotverbs.shell.health;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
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
    // The first of these names that the port has. InfiniBand counts data in words of four bytes.
    Function<String, @Nullable Double> rate =
        names ->
            Stream.of(names.split(" ", -1))
                .filter(now.counters()::containsKey)
                .findFirst()
                .map(
                    name -> now.rise(name, before) * (name.contains("_data") ? 4.0 : 1.0) / seconds)
                .orElse(null);
    Double in = rate.apply("port_rcv_packets_64 port_rcv_packets rcvd_pkts received_packets");
    Double out = rate.apply("port_xmit_packets_64 port_xmit_packets sent_pkts sent_packets");
    return new Rates(
        now.device().name(),
        now.port().number(),
        now.port().state(),
        rate.apply("port_rcv_data_64 port_rcv_data rcvd_bytes received_bytes"),
        rate.apply("port_xmit_data_64 port_xmit_data sent_bytes"),
        in == null || out == null ? null : in + out,
        now.errorCounters().stream().mapToLong(name -> now.rise(name, before)).sum() / seconds,
        now.errorCounters().stream()
            .mapToLong(name -> Math.max(0, now.counters().getOrDefault(name, 0L)))
            .sum());
  }
}
