package org.hotverbs.benchmarks;

import java.util.List;
import java.util.function.ToDoubleBiFunction;
import org.hotverbs.benchmarks.Samples.Spread;

/**
 * One comparison of two figures.
 *
 * @param target applies to JDKs that have {@code java.lang.foreign}
 * @param targetWithJna applies to the others
 */
record Row(
    String title,
    String unit,
    String ours,
    String theirs,
    Comparison comparison,
    Target target,
    Target targetWithJna) {
  static final Target NONE = new Target(Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY);
  private static final int FIRST_JDK_WITH_FOREIGN = 22;

  static final List<Row> ALL =
      List.of(
          new Row(
              "Post and poll, one a call, against C",
              "ns",
              "single",
              "c.single",
              Comparison.EXCESS,
              atMost(35),
              NONE),
          new Row(
              "Post and poll, 32 a call, against C",
              "ns",
              "batch",
              "c.batch",
              Comparison.EXCESS,
              atMost(10),
              atMost(30)),
          new Row(
              "Empty poll, against the bare driver",
              "ns",
              "empty",
              "bare.empty",
              Comparison.EXCESS,
              atMost(10)),
          new Row(
              "Post and poll, against the bare driver",
              "ns",
              "single",
              "bare.single",
              Comparison.EXCESS_PER_CALL,
              atMost(10)),
          new Row(
              "Two threads, against one",
              "ns",
              "threads.2",
              "threads.1",
              Comparison.SPEED_UP,
              atLeast(1.8)),
          new Row(
              "Two threads in C, against one",
              "ns",
              "c.threads.2",
              "c.single",
              Comparison.SPEED_UP,
              NONE),
          new Row(
              "rxe, 64 KiB writes, against ib_write_bw",
              "MB/s",
              "rxe.bandwidth",
              "perftest.bandwidth",
              Comparison.RATIO,
              atLeast(0.9)),
          new Row(
              "rxe, 2-byte send latency, against ib_send_lat",
              "µs",
              "rxe.latency",
              "perftest.latency",
              Comparison.RATIO,
              atMost(1.1)),
          new Row(
              "Shared memory, median 64-byte latency, against UCX tag_lat",
              "µs",
              "shm.latency",
              "ucx.shm.tag_lat",
              Comparison.RATIO,
              atMost(1.2)),
          new Row(
              "A polled channel, median 64-byte latency, against UCX tag_lat",
              "µs",
              "shm.channel.latency",
              "ucx.shm.tag_lat.again",
              Comparison.RATIO,
              atMost(2)),
          new Row(
              "A polled channel, 1 MiB messages, against UCX tag_bw",
              "MB/s",
              "shm.channel.bandwidth",
              "ucx.shm.tag_bw.large",
              Comparison.RATIO,
              atLeast(1.2)),
          new Row(
              "Shared memory, median 64-byte latency, against Aeron IPC",
              "µs",
              "shm.latency",
              "aeron.latency",
              Comparison.RATIO,
              NONE),
          new Row(
              "Shared memory, 64-byte sends, against UCX tag_bw",
              "/s",
              "shm.rate",
              "ucx.shm.tag_rate",
              Comparison.RATIO,
              atLeast(1)),
          new Row(
              "Shared memory, 64-byte sends, 32 a post, against UCX tag_bw",
              "/s",
              "shm.batch.rate",
              "ucx.shm.tag_rate",
              Comparison.RATIO,
              NONE),
          new Row(
              "Shared memory, 64-byte sends, against Aeron IPC",
              "/s",
              "shm.rate",
              "aeron.rate",
              Comparison.RATIO,
              NONE),
          new Row(
              "Shared memory, 64 KiB writes, against UCX tag_bw",
              "MB/s",
              "shm.bandwidth",
              "ucx.shm.tag_bw",
              Comparison.RATIO,
              atLeast(1)),
          new Row(
              "Shared memory, 64 KiB writes, against UCX ucp_put_bw",
              "MB/s",
              "shm.bandwidth",
              "ucx.shm.put_bw",
              Comparison.RATIO,
              atLeast(1)),
          new Row(
              "Shared memory, 64 KiB writes, against Aeron IPC",
              "MB/s",
              "shm.bandwidth",
              "aeron.bandwidth",
              Comparison.RATIO,
              NONE),
          new Row(
              "Shared memory, 64 KiB writes, against a bare ring in C",
              "MB/s",
              "shm.bandwidth",
              "ring.bandwidth",
              Comparison.RATIO,
              NONE),
          new Row(
              "UDP, 64-byte latency at p99, against its median",
              "µs",
              "soft.latency.p99",
              "soft.latency",
              Comparison.RATIO,
              NONE),
          new Row(
              "UDP, median 64-byte latency, against UCX tag_lat over TCP",
              "µs",
              "soft.latency",
              "ucx.tag_lat",
              Comparison.RATIO,
              atMost(1)),
          new Row(
              "UDP, mean 64-byte latency, against fi_pingpong",
              "µs",
              "soft.latency.mean",
              "fi_pingpong",
              Comparison.RATIO,
              atMost(0.5)),
          new Row(
              "libfabric, mean 64-byte latency, against fi_pingpong",
              "µs",
              "libfabric.latency.mean",
              "fi_pingpong.net",
              Comparison.RATIO,
              atMost(1.15)),
          new Row(
              "libfabric, 1 MiB back and forth, against fi_pingpong",
              "MB/s",
              "libfabric.large.rate",
              "fi_pingpong.net.large",
              Comparison.RATIO,
              atLeast(0.9)),
          new Row(
              "libfabric, a stream of 1 MiB messages, against fi_pingpong's back and forth",
              "MB/s",
              "libfabric.bandwidth",
              "fi_pingpong.net.large",
              Comparison.RATIO,
              NONE),
          new Row(
              "UDP, median 64-byte latency, against bare UDP in C",
              "µs",
              "soft.latency",
              "udp.latency",
              Comparison.RATIO,
              NONE),
          new Row(
              "UDP, 64 KiB writes, against UCX ucp_put_bw over TCP",
              "MB/s",
              "soft.bandwidth",
              "ucx.put_bw",
              Comparison.RATIO,
              atLeast(2)),
          new Row(
              "UDP, 64 KiB writes, against UCX tag_bw over TCP",
              "MB/s",
              "soft.bandwidth",
              "ucx.tag_bw",
              Comparison.RATIO,
              atLeast(1)),
          new Row(
              "UDP, 64-byte sends, against UCX tag_bw over TCP",
              "/s",
              "soft.rate",
              "ucx.tag_rate",
              Comparison.RATIO,
              atLeast(5)),
          new Row(
              "Swaps five seconds apart, the longest gap, against none",
              "ms",
              "swap.gap",
              "steady.gap",
              Comparison.EXCESS_MILLIS,
              atMost(2)),
          new Row(
              "A swap, until 90% of the rate is back, against no warm-up",
              "ms", "swap.recovery", "cold.recovery", Comparison.OWN_MILLIS, atMost(50)),
          new Row(
              "A swap, the rate while the driver is loaded, against no warm-up",
              "%",
              "swap.loading",
              "cold.loading",
              Comparison.OWN_PERCENTAGE,
              NONE),
          new Row(
              "Swaps five seconds apart, requests in all, against none",
              "requests",
              "swap.completed",
              "steady.completed",
              Comparison.RATIO,
              NONE),
          new Row(
              "Swaps with no warm-up, requests in all, against none",
              "requests",
              "cold.completed",
              "steady.completed",
              Comparison.RATIO,
              NONE),
          new Row(
              "Request, 1,000 queue pairs, against 100",
              "ns",
              "standIn.request.1000",
              "standIn.request.100",
              Comparison.RATIO,
              atMost(1.5)),
          new Row(
              "Memory, 1,000 queue pairs, against 100",
              "KiB",
              "standIn.memory.1000",
              "standIn.memory.100",
              Comparison.RATIO,
              atMost(10)),
          new Row(
              "soft request, 1,000 queue pairs, against 100",
              "ns",
              "soft.request.1000",
              "soft.request.100",
              Comparison.RATIO,
              atMost(1.5)),
          new Row(
              "soft memory, 1,000 queue pairs, against 100",
              "KiB",
              "soft.memory.1000",
              "soft.memory.100",
              Comparison.RATIO,
              atMost(10)),
          new Row(
              "Request, 160 devices, against 16",
              "ns",
              "devices.request.160",
              "devices.request.16",
              Comparison.RATIO,
              atMost(1.5)),
          new Row(
              "Memory, 160 devices, against 16",
              "KiB",
              "devices.memory.160",
              "devices.memory.16",
              Comparison.RATIO,
              atMost(10)),
          new Row(
              "Scan, 160 devices, against 16",
              "ms",
              "devices.scan.160",
              "devices.scan.16",
              Comparison.RATIO,
              atMost(10)));

  /** How two figures become one. */
  @SuppressWarnings("ImmutableEnumChecker") // The operators have no state.
  enum Comparison {
    RATIO("%.2f×", (ours, theirs) -> ours.median() / theirs.median()),
    SPEED_UP("%.2f×", (ours, theirs) -> theirs.median() / ours.median()),
    EXCESS("%+.1f ns", (ours, theirs) -> ours.median() - theirs.median()),
    EXCESS_PER_CALL("%+.1f ns a call", (ours, theirs) -> (ours.median() - theirs.median()) / 2),
    EXCESS_MICROS("%+.2f µs", (ours, theirs) -> ours.median() - theirs.median()),
    EXCESS_MILLIS("%+.1f ms", (ours, theirs) -> ours.median() - theirs.median()),
    OWN_MILLIS("%,.0f ms", (ours, theirs) -> ours.median()),
    EXCESS_COUNT("%+,.0f", (ours, theirs) -> ours.median() - theirs.median()),
    OWN_PERCENTAGE("%.1f%%", (ours, theirs) -> ours.median()),
    WORST_COUNT("%,.0f at worst", (ours, theirs) -> Math.max(ours.max(), theirs.max()));

    final String format;
    final ToDoubleBiFunction<Spread, Spread> operator;

    Comparison(String format, ToDoubleBiFunction<Spread, Spread> operator) {
      this.format = format;
      this.operator = operator;
    }
  }

  /** The range that a comparison should fall in. */
  record Target(double min, double max) {
    String judge(double value) {
      if (equals(NONE)) {
        return "";
      }
      String limit = Double.isFinite(min) ? "≥ " + min : "≤ " + max;
      return limit.replaceAll("\\.0$", "")
          + (value >= min && value <= max ? ": met" : ": **missed**");
    }
  }

  Row(String title, String unit, String ours, String theirs, Comparison comparison, Target target) {
    this(title, unit, ours, theirs, comparison, target, target);
  }

  Target targetOn(int jdk) {
    return jdk >= FIRST_JDK_WITH_FOREIGN ? target : targetWithJna;
  }

  static Target atMost(double max) {
    return new Target(Double.NEGATIVE_INFINITY, max);
  }

  static Target atLeast(double min) {
    return new Target(min, Double.POSITIVE_INFINITY);
  }
}
