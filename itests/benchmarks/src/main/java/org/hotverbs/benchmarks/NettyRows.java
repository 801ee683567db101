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
          row("Netty echo, median 64 B latency", "µs", "hotverbs", "latency", atMost(0.5)),
          row("Netty echo, 64 KiB writes", "MB/s", "hotverbs", "bandwidth", atLeast(1.2)),
          row("Unary gRPC, one caller", "calls/s", "hotverbs", "grpc.1", atLeast(1.3)),
          row("Unary gRPC, 16 callers", "calls/s", "hotverbs", "grpc.16", atLeast(1.3)),
          row("Unary gRPC, direct executors", "calls/s", "hotverbs", "grpc.direct", atLeast(1.3)),
          row(
              "Netty echo on a channel that stays on TCP, median 64 B latency",
              "µs",
              "tcp-only",
              "latency",
              atMost(1.2)),
          row(
              "Netty echo on a channel that stays on TCP, 64 KiB writes",
              "MB/s",
              "tcp-only",
              "bandwidth",
              NONE));

  private NettyRows() {}

  private static Row row(String title, String unit, String subject, String figure, Target target) {
    return new Row(
        title + ", against the better of NIO and epoll",
        unit,
        "netty." + subject + "." + figure,
        "netty.tcp." + figure,
        Comparison.RATIO,
        target);
  }
}
