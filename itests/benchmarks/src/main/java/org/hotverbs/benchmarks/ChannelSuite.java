package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Takes one round of the samples that {@link ChannelRows} compares. */
final class ChannelSuite {
  /** The values of {@code bench channel --style}. Each gets its own rows. */
  static final List<String> STYLES = List.of("blocking", "polling", "futures", "nocopy");

  static final List<Integer> BANDWIDTH_SIZES = List.of(64, 8 << 10, 64 << 10, 1 << 20, 16 << 20);

  static final List<Integer> UDP_SIZES = List.of(64 << 10, 1 << 20);
  private static final List<String> PARTS =
      List.of("latency", "bandwidth", "busy", "cold", "loops", "udp", "failover", "threads");
  private static final int BUSY_PROCESSES = 4;

  // The first run of a kind waits for the compiler, as bench does by default.
  private static final String FIRST = "-D 0.5";
  private static final String LATER = "-D 0.5 --warmup 0.5";
  private static final String BUSY = "-D 2 --warmup 0.2";
  private static final String COLD = "-D 1 --warmup 0";

  private final Path checkout;
  private final Samples.Recorder samples;

  ChannelSuite(Path checkout, Samples.Recorder samples) {
    this.checkout = checkout;
    this.samples = samples;
  }

  /** Runs the named parts, or all if none is named. */
  void run(List<String> named) throws IOException {
    List<String> parts = named.isEmpty() ? PARTS : named;
    if (parts.contains("latency") || parts.contains("busy") || parts.contains("bandwidth")) {
      try (Pair pair = new Pair(Map.of())) {
        if (parts.contains("latency") || parts.contains("busy")) {
          latency(pair); // It also warms the code up for the busy rows.
        }
        if (parts.contains("busy")) {
          busy(pair);
        }
        if (parts.contains("bandwidth")) {
          bandwidth(pair);
        }
      }
    }
    if (parts.contains("cold")) {
      cold("socket");
      cold("channel");
    }
    if (parts.contains("loops")) {
      loops("socket");
      loops("channel");
    }
    if (parts.contains("udp")) {
      overUdp();
    }
    ScaleSuite scale = new ScaleSuite(checkout, samples);
    if (parts.contains("failover")) {
      scale.connectAndFailOver();
    }
    if (parts.contains("threads")) {
      scale.idleAndBusy();
    }
  }

  private void latency(Pair pair) throws IOException {
    pair.latency("quiet.raw.polling", "send lat", FIRST);
    pair.latency("quiet.raw.await", "send lat -e", FIRST);
    pair.latency("quiet.socket.blocking", "socket lat", FIRST);
    pair.latency("quiet.socket.polling", "socket lat --style polling", LATER);
    for (String style : STYLES) {
      pair.latency("quiet.channel." + style, "channel lat --style " + style, FIRST);
    }
  }

  private void busy(Pair pair) throws IOException {
    BusyProcesses competitors = new BusyProcesses(BUSY_PROCESSES);
    try (competitors) {
      pair.latency("busy.socket.blocking", "socket lat", BUSY);
      pair.latency("busy.channel.blocking", "channel lat", BUSY);
      pair.latency("busy.channel.futures", "channel lat --style futures", BUSY);
      pair.latency("busy.raw.await", "send lat -e", BUSY);
    }
  }

  private void bandwidth(Pair pair) throws IOException {
    for (int size : BANDWIDTH_SIZES) {
      // Messages in sends and messages that are read run different code.
      String timing = size == 64 || size == 64 << 10 ? FIRST : LATER;
      pair.bandwidth("raw", "write bw", size, timing);
      pair.bandwidth("socket", "socket bw", size, LATER);
      for (String style : STYLES) {
        pair.bandwidth("channel." + style, "channel bw --style " + style, size, timing);
      }
    }
  }

  private void overUdp() throws IOException {
    try (Pair pair = new Pair(Shell.overUdp())) {
      for (String style : List.of("blocking", "polling")) {
        pair.latency("udp.socket." + style, "socket lat --style " + style, FIRST);
        pair.latency("udp.channel." + style, "channel lat --style " + style, FIRST);
      }
      for (int size : UDP_SIZES) {
        String timing = size == UDP_SIZES.get(0) ? FIRST : LATER;
        pair.bandwidth("udp.raw", "write bw", size, timing);
        pair.bandwidth("udp.socket", "socket bw", size, LATER);
        pair.bandwidth("udp.channel.blocking", "channel bw", size, timing);
      }
    }
  }

  private void loops(String subject) throws IOException {
    try (Child server = Child.peer(checkout, "loops", subject);
        Child client = Child.peer(checkout, "loops", subject)) {
      client.ask("call " + (int) server.ask("serve"));
      samples.record("loops.young." + subject, client.ask("rate 10"));
      client.ask("rate 10"); // Beside so many busy threads, the compiler needs that much more.
      samples.record("loops." + subject, client.ask("rate 4"));
    }
  }

  private void cold(String subject) throws IOException {
    try (Pair pair = new Pair(Map.of())) {
      pair.latency("cold." + subject + ".blocking", subject + " lat", COLD);
    }
  }

  /** A client and a server in new JVMs. */
  private final class Pair implements AutoCloseable {
    private final Shell server;
    private final Shell client;

    Pair(Map<String, String> environment) throws IOException {
      server = new Shell(List.of(), checkout, environment);
      client = new Shell(List.of(), checkout, environment);
    }

    void latency(String name, String test, String timing) throws IOException {
      String json = bench(test + " -s 64", timing);
      samples.record(name + ".median", Shell.field(json, "medianMicros"));
      samples.record(name + ".mean", 1e6 / Shell.field(json, "messagesPerSecond"));
    }

    void bandwidth(String name, String test, int size, String timing) throws IOException {
      String json = bench(test + " -s " + size, timing);
      samples.record("bandwidth." + name + "." + size, Shell.field(json, "megabytesPerSecond"));
    }

    private String bench(String test, String timing) throws IOException {
      return client.bench(server, test + " -d soft0", timing, "");
    }

    @Override
    public void close() throws IOException {
      try (server) {
        client.close();
      }
    }
  }
}
