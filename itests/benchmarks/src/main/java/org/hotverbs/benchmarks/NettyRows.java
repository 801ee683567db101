package org.hotverbs.benchmarks;

import static org.hotverbs.benchmarks.Row.NONE;
import static org.hotverbs.benchmarks.Row.atLeast;
import static org.hotverbs.benchmarks.Row.atMost;

import java.util.List;
import org.hotverbs.benchmarks.Row.Comparison;
import org.hotverbs.benchmarks.Row.Target;

/** The rows and targets of the suite {@code netty}. */
final class NettyRows {
  static final List<Row> ALL =
      List.of(
          row("A JVM's first call", "ms", "first", atMost(1.25)),
          row("Short connections", "/s", "short", atLeast(0.85)),
          row("Calls 1 ms apart, p99", "µs", "paced.p99", atMost(1.25)),
          row("Calls 1 ms apart, CPU for 3,000", "ms", "paced.cpu", atMost(1.25)),
          row("The same after a busy time, p99", "µs", "thinned.p99", atMost(1.25)),
          row("The same after a busy time, CPU for 3,000", "ms", "thinned.cpu", atMost(1.25)),
          row("64 KiB writes between hosts with no NIC", "MB/s", "no-nic", atLeast(0.9)),
          row("Unary gRPC, one caller", "calls/s", "grpc.1", NONE),
          row("Unary gRPC, 16 callers", "calls/s", "grpc.16", atLeast(0.9)),
          row("Unary gRPC, 16 callers, one core for each end", "calls/s", "one-core", atLeast(0.9)),
          row("A busy echo, median 64 B latency", "µs", "latency", atMost(0.1)),
          row("A busy echo, 64 KiB writes", "MB/s", "bandwidth", atLeast(1.5)),
          row(
              "The echo's third to fifth second, median 64 B latency",
              "µs",
              "young-latency",
              atMost(0.5)),
          row(
              "The echo's third to fifth second, 64 KiB writes",
              "MB/s",
              "young-bandwidth",
              atLeast(1.2)),
          row("Arrow Flight, batches of 8 MiB", "MB/s", "flight", atLeast(1.2)));

  private NettyRows() {}

  private static Row row(String title, String unit, String figure, Target target) {
    return new Row(
        title + ", against the better of NIO and epoll",
        unit,
        "netty.hotverbs." + figure,
        "netty.tcp." + figure,
        Comparison.RATIO,
        target);
  }
}
