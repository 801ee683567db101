package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * The suite {@code encryption}: a channel with a secret, beside the JDK's TLS and its bare cipher.
 */
final class EncryptionSuite {
  private static final List<Integer> SIZES = List.of(64 << 10, 1 << 20);
  private static final String TIMING = "-D 2 --warmup 5";

  private final Path checkout;
  private final Path work;
  private final Samples.Recorder samples;

  EncryptionSuite(Path checkout, Path work, Samples.Recorder samples) {
    this.checkout = checkout;
    this.work = work;
    this.samples = samples;
  }

  static List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    for (int size : SIZES) {
      rows.add(
          new Row(
              "Encrypted channel on TCP, " + (size >> 10) + " KiB messages, against an SSLSocket",
              "MB/s",
              "tls.channel." + size,
              "tls.socket." + size,
              Row.Comparison.RATIO,
              Row.atLeast(0.9)));
    }
    rows.add(
        new Row(
            "Sealed queue pair, median 64 B latency, polling, against one in the clear",
            "µs",
            "sealed.latency",
            "clear.latency",
            Row.Comparison.EXCESS_MICROS,
            Row.atMost(1)));
    rows.add(
        new Row(
            "Sealed queue pair, 1 MiB messages, against bare AES-GCM on one core",
            "MB/s",
            "sealed.bandwidth",
            "gcm",
            Row.Comparison.RATIO,
            Row.atLeast(0.7)));
    rows.add(
        new Row(
            "Sealed queue pair, 1 MiB messages, against one in the clear",
            "MB/s",
            "sealed.bandwidth",
            "clear.bandwidth",
            Row.Comparison.RATIO,
            Row.NONE));
    return rows;
  }

  void run() throws IOException {
    String keys = makeKeys();
    try (TwoHosts hosts = new TwoHosts(work, 0)) {
      for (int size : SIZES) {
        try (Child server = peer(hosts.atFarHost(), "listen", keys, "" + size)) {
          server.readUntil("listening");
          record("tls.socket." + size, "connect", keys, "" + size);
        }
      }
      try (Shell server = new Shell(hosts.atFarHost(), checkout, Map.of());
          Shell client = new Shell(List.of(), checkout, Map.of())) {
        for (int size : SIZES) {
          String json =
              client.bench(
                  server,
                  "channel bw --tcp --encrypt -s " + size,
                  TIMING,
                  "--bind " + TwoHosts.FAR_ADDRESS,
                  TwoHosts.FAR_ADDRESS);
          samples.record("tls.channel." + size, Shell.field(json, "megabytesPerSecond"));
        }
      }
    }
    // The JDK compiles its cipher after so many calls, and it is quickest on pieces that fit the
    // cache.
    record("gcm", "gcm", "" + (16 << 10));
    onSharedMemory("sealed", " --encrypt");
    onSharedMemory("clear", "");
  }

  private void onSharedMemory(String name, String option) throws IOException {
    try (Shell server = new Shell(List.of(), checkout, Map.of());
        Shell client = new Shell(List.of(), checkout, Map.of())) {
      String latency =
          client.bench(server, "channel lat -d soft0 -s 64 --style polling" + option, TIMING, "");
      samples.record(name + ".latency", Shell.field(latency, "medianMicros"));
      String bandwidth =
          client.bench(server, "channel bw -d soft0 -s " + (1 << 20) + option, TIMING, "");
      samples.record(name + ".bandwidth", Shell.field(bandwidth, "megabytesPerSecond"));
    }
  }

  private void record(String name, String... arguments) throws IOException {
    try (Child peer = peer(List.of(), arguments)) {
      samples.record(name, Double.parseDouble(peer.finish()));
    }
  }

  private Child peer(List<String> wrapper, String... arguments) throws IOException {
    List<String> command = new ArrayList<>(wrapper);
    Collections.addAll(
        command,
        tool("java"),
        "-cp",
        work.resolve("hotverbs-benchmarks.jar").toString(),
        TlsPeer.class.getName());
    Collections.addAll(command, arguments);
    return new Child(Map.of(), command);
  }

  private String makeKeys() throws IOException {
    Path file = work.resolve("keys.p12");
    Files.deleteIfExists(file);
    List<String> command =
        List.of(
            tool("keytool"),
            "-genkeypair",
            "-keyalg",
            "EC",
            "-dname",
            "CN=peer",
            "-storepass",
            TlsPeer.PASSWORD,
            "-keystore",
            file.toString());
    try (Child keytool = new Child(Map.of(), command)) {
      keytool.finish();
    }
    return file.toString();
  }

  private static String tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }
}
