package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The suite {@code hosts}: a channel beside a JDK socket, between two hosts that have no NIC. */
final class HostsSuite {
  private static final List<Integer> SIZES = List.of(64 << 10, 1 << 20);
  private static final List<Integer> ROUND_TRIPS = List.of(20, 80);
  private static final List<String> SUBJECTS = List.of("socket", "channel");
  private static final int BUSY_PROCESSES = 4;

  private final Path checkout;
  private final Path work;
  private final Samples.Recorder samples;

  HostsSuite(Path checkout, Path work, Samples.Recorder samples) {
    this.checkout = checkout;
    this.work = work;
    this.samples = samples;
  }

  static List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    addLatency(rows, "warm", "blocking", Row.atMost(1.15));
    addLatency(rows, "polling", "both polling", Row.NONE);
    addLatency(rows, "paced", "blocking, 1 ms apart", Row.NONE);
    addLatency(rows, "busy", "blocking beside four busy processes", Row.NONE);
    addLatency(rows, "cold", "blocking in a JVM's first second", Row.NONE);
    for (int size : SIZES) {
      rows.add(row((size >> 10) + " KiB messages", "MB/s", "0." + size, Row.atLeast(0.8)));
      rows.add(
          row(
              (size >> 10) + " KiB messages, CPU of both ends",
              "µs",
              "0." + size + ".cpu",
              Row.NONE));
      for (int millis : ROUND_TRIPS) {
        rows.add(
            row(
                (size >> 10) + " KiB messages, round trip of " + millis + " ms",
                "MB/s",
                millis + "." + size,
                Row.atLeast(0.7)));
      }
    }
    return rows;
  }

  void run() throws IOException {
    try (TwoHosts hosts = new TwoHosts(work, 0)) {
      for (String subject : SUBJECTS) {
        try (Pair pair = new Pair(hosts)) {
          pair.measure("cold", subject, "lat -s 64", "-D 1 --warmup 0");
        }
      }
      try (Pair pair = new Pair(hosts)) {
        pair.compare("warm", "lat -s 64", "", "-D 2");
        pair.compare("polling", "lat -s 64 --style polling", "", "-D 1");
        pair.compare("paced", "lat -s 64", "--warmup 2", "-D 4 --pause 0.001");
        BusyProcesses competitors = new BusyProcesses(BUSY_PROCESSES);
        try (competitors) {
          pair.compare("busy", "lat -s 64", "--warmup 0.5", "-D 2");
        }
        for (int size : SIZES) {
          pair.compare("0." + size, "bw -s " + size, "", "-D 2");
        }
      }
    }
    for (int millis : ROUND_TRIPS) {
      try (TwoHosts hosts = new TwoHosts(work, millis);
          Pair pair = new Pair(hosts)) {
        for (int size : SIZES) {
          for (String subject : SUBJECTS) {
            // One stream of 256 MiB on a new connection, so the time for its window to grow counts.
            pair.measure(
                millis + "." + size,
                subject,
                "bw -s " + size,
                "--warmup 0 -n " + (256 << 20) / size);
          }
        }
      }
    }
  }

  private static void addLatency(List<Row> rows, String name, String how, Row.Target target) {
    rows.add(row("median 64 B latency, " + how, "µs", name, target));
    rows.add(row("CPU of both ends for 64 B, " + how, "µs", name + ".cpu", Row.NONE));
  }

  private static Row row(String what, String unit, String name, Row.Target target) {
    return new Row(
        "Channel between hosts with no NIC, " + what + ", against a socket",
        unit,
        "hosts.channel." + name,
        "hosts.socket." + name,
        Row.Comparison.RATIO,
        target);
  }

  /** A client and a server in new JVMs. */
  private final class Pair implements AutoCloseable {
    private final Shell server;
    private final Shell client;

    Pair(TwoHosts hosts) throws IOException {
      server = new Shell(hosts.atFarHost(), checkout, Map.of());
      client = new Shell(List.of(), checkout, Map.of());
      server.run("");
      client.run("");
    }

    /**
     * The warm-up has runs of its own, so that its CPU time is not counted. The end of the first
     * makes the compiler start over.
     */
    void compare(String name, String test, String warmUp, String timing) throws IOException {
      for (String subject : SUBJECTS) {
        for (int i = 0; i < 2; i++) {
          bench(subject, test, warmUp + " " + timing.replaceFirst("-D \\d", "-n 1"));
        }
        measure(name, subject, test, "--warmup 0 " + timing);
      }
    }

    void measure(String name, String subject, String test, String timing) throws IOException {
      Duration before = server.cpuTime().plus(client.cpuTime());
      String json = bench(subject, test, timing);
      Duration cpu = server.cpuTime().plus(client.cpuTime()).minus(before);
      String prefix = "hosts." + subject + "." + name;
      samples.record(
          prefix,
          Shell.field(json, test.startsWith("lat") ? "medianMicros" : "megabytesPerSecond"));
      samples.record(prefix + ".cpu", cpu.toNanos() / 1e3 / Shell.field(json, "iterations"));
    }

    private String bench(String subject, String test, String timing) throws IOException {
      return client.bench(
          server,
          subject + " " + test + (subject.equals("channel") ? " --tcp" : ""),
          timing,
          "--bind " + TwoHosts.FAR_ADDRESS,
          TwoHosts.FAR_ADDRESS);
    }

    @Override
    public void close() throws IOException {
      try (server) {
        client.close();
      }
    }
  }
}
