package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Takes one round of the software device's samples, on either wire, in turn with its peers'. */
final class SoftSuite {
  private static final Map<String, String> UCX_OVER_TCP =
      Map.of("UCX_TLS", "tcp", "UCX_NET_DEVICES", "lo");

  private static final String BATCHES = "-l 32 -Q 32 -t 256";
  private static final int UCX_MEDIAN_LATENCY = 1;
  private static final int UCX_BANDWIDTH = 5;
  private static final int UCX_MESSAGE_RATE = 7;

  private final Path checkout;
  private final Path work;
  private final Samples.Recorder samples;

  SoftSuite(Path checkout, Path work, Samples.Recorder samples) {
    this.checkout = checkout;
    this.work = work;
    this.samples = samples;
  }

  /** Everybody with their defaults, which on one host means shared memory. */
  void sharedMemory() throws IOException {
    Map<String, String> defaults = Map.of();
    try (Shell server = new Shell(List.of(), checkout, defaults);
        Shell client = new Shell(List.of(), checkout, defaults)) {
      latency("shm", client.bench(server, "send lat -s 64", "-n 500000", ""));
      samples.record(
          "ucx.shm.tag_lat", ucx(defaults, "tag_lat -s 64 -n 500000", UCX_MEDIAN_LATENCY));
      rate("shm", client.bench(server, "send bw -s 64", "-n 5000000", ""));
      rate("shm.batch", client.bench(server, "send bw -s 64", "-n 5000000 " + BATCHES, ""));
      samples.record(
          "ucx.shm.tag_rate", ucx(defaults, "tag_bw -s 64 -n 5000000", UCX_MESSAGE_RATE));
      bandwidth("shm", client.bench(server, "write bw", "-n 100000", ""));
      samples.record("ring.bandwidth", bare("ring"));
      samples.record(
          "ucx.shm.put_bw", ucx(defaults, "ucp_put_bw -s 65536 -n 100000", UCX_BANDWIDTH));
      samples.record("ucx.shm.tag_bw", ucx(defaults, "tag_bw -s 65536 -n 100000", UCX_BANDWIDTH));
      String polled = "channel %s --style polling -d soft0";
      latency("shm.channel", client.bench(server, polled.formatted("lat -s 64"), "-D 0.5", ""));
      samples.record(
          "ucx.shm.tag_lat.again", ucx(defaults, "tag_lat -s 64 -n 500000", UCX_MEDIAN_LATENCY));
      bandwidth(
          "shm.channel", client.bench(server, polled.formatted("bw -s 1048576"), "-D 0.5", ""));
      samples.record(
          "ucx.shm.tag_bw.large", ucx(defaults, "tag_bw -s 1048576 -n 5000", UCX_BANDWIDTH));
    }
    aeron();
  }

  /** Everybody held to the network stack. */
  void udp() throws IOException {
    try (Shell server = new Shell(List.of(), checkout, Shell.overUdp());
        Shell client = new Shell(List.of(), checkout, Shell.overUdp())) {
      latency("soft", client.bench(server, "send lat -s 64", "-n 50000", ""));
      samples.record("udp.latency", bare("udp"));
      samples.record(
          "ucx.tag_lat", ucx(UCX_OVER_TCP, "tag_lat -s 64 -n 50000", UCX_MEDIAN_LATENCY));
      samples.record("fi_pingpong", fiPingpong("-p udp;ofi_rxd -S 64 -I 30000"));
      rate("soft", client.bench(server, "send bw -s 64", "-n 1000000", ""));
      samples.record("ucx.tag_rate", ucx(UCX_OVER_TCP, "tag_bw -s 64 -n 100000", UCX_MESSAGE_RATE));
      bandwidth("soft", client.bench(server, "write bw", "-n 30000", ""));
      samples.record(
          "ucx.put_bw", ucx(UCX_OVER_TCP, "ucp_put_bw -s 65536 -n 10000 -w 2000", UCX_BANDWIDTH));
      samples.record(
          "ucx.tag_bw", ucx(UCX_OVER_TCP, "tag_bw -s 65536 -n 15000 -w 2000", UCX_BANDWIDTH));
    }
  }

  /** The libfabric driver beside the library's own ping-pong, on its provider for TCP. */
  void libfabric() throws IOException {
    Map<String, String> environment =
        Map.of(
            "JAVA_OPTS",
            System.getenv().getOrDefault("JAVA_OPTS", "")
                + " -Dhotverbs.libfabric.providers=net@lo");
    try (Shell server = new Shell(List.of(), checkout, environment);
        Shell client = new Shell(List.of(), checkout, environment)) {
      latency("libfabric", client.bench(server, "send lat -s 64 -d net_lo", "-n 50000", ""));
      samples.record("fi_pingpong.net", fiPingpong("-p net -S 64 -I 50000"));
      int mebibyte = 1 << 20;
      rate(
          "libfabric.large",
          client.bench(server, "send lat -d net_lo -s " + mebibyte, "-n 2000", ""));
      samples.record("fi_pingpong.net.large", 1e6 / fiPingpong("-p net -I 2000 -S " + mebibyte));
      bandwidth(
          "libfabric", client.bench(server, "send bw -d net_lo -s " + mebibyte, "-n 4000", ""));
    }
  }

  /** Returns the mean time of one way, in microseconds. */
  private static double fiPingpong(String options) throws IOException {
    String program = "fi_pingpong -e rdm " + options;
    return Child.number(
        Runner.pair(Map.of(), program + " -B " + Runner.PORT, program + " -P " + Runner.PORT),
        "(\\S+)\\s+\\S+\\s*\\z");
  }

  /** Runs one of the C programs that use a wire with no protocol. */
  private double bare(String wire) throws IOException {
    try (Child program = new Child(Map.of(), List.of(work.resolve(wire).toString()))) {
      return Double.parseDouble(program.finish());
    }
  }

  private void latency(String wire, String json) throws IOException {
    samples.record(wire + ".latency", Shell.field(json, "medianMicros"));
    samples.record(wire + ".latency.mean", 1e6 / Shell.field(json, "messagesPerSecond"));
    samples.record(wire + ".latency.p99", Shell.field(json, "p99Micros"));
  }

  private void rate(String wire, String json) throws IOException {
    samples.record(wire + ".rate", Shell.field(json, "messagesPerSecond"));
  }

  private void bandwidth(String wire, String json) throws IOException {
    samples.record(wire + ".bandwidth", Shell.field(json, "megabytesPerSecond"));
  }

  private void aeron() throws IOException {
    try (Child server = aeronPeer("server")) {
      String[] words = server.readUntil(" ready").strip().split("\\s+", -1);
      try (Child client = aeronPeer("client", words[words.length - 2])) {
        String output = client.finish();
        for (String figure : List.of("latency", "rate", "bandwidth")) {
          samples.record("aeron." + figure, Child.number(output, "^" + figure + " (\\S+)"));
        }
      }
    }
  }

  private Child aeronPeer(String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path")
                    + ":"
                    + Files.readString(work.resolve("aeron-classpath")),
                "org.hotverbs.benchmarks.AeronPeer"));
    command.addAll(List.of(arguments));
    return new Child(Map.of(), command, Duration.ofMinutes(5));
  }

  private static double ucx(Map<String, String> environment, String test, int column)
      throws IOException {
    String program = "ucx_perftest -p " + Runner.PORT;
    return Child.number(
        Runner.pair(environment, program, program + " -f -v -t " + test),
        "^(?:[\\d.]+,){" + column + "}([\\d.]+)");
  }
}
