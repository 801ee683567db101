package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Takes one round of the samples that {@link NettyRows} compares. Each transport gets two new
 * processes, each an {@code org.hotverbs.benchmarks.netty.Peer}.
 */
final class NettySuite {
  private static final List<String> PARTS =
      List.of("everyday", "latency", "bandwidth", "grpc", "one-core", "no-nic", "young", "flight");
  private static final Set<String> RATES =
      Set.of("short", "bandwidth", "young-bandwidth", "flight", "grpc", "one-core", "no-nic");
  private static final List<String> YOUNG = List.of("young-latency", "young-bandwidth");
  private static final Duration LONGEST_LIFE = Duration.ofMinutes(6);

  private final Path work;
  private final Samples.Recorder samples;

  NettySuite(Path work, Samples.Recorder samples) {
    this.work = work;
    this.samples = samples;
  }

  /** Runs the named parts, or all if none is named. */
  void run(List<String> named) throws IOException {
    List<String> parts = named.isEmpty() ? PARTS : named;
    measure("HOTVERBS", parts);
    Map<String, Double> nio = measure("NIO", parts);
    Map<String, Double> best = measure("EPOLL", parts);
    nio.forEach(
        (figure, value) ->
            best.merge(
                figure, value, RATES.contains(figure.split("\\.", -1)[0]) ? Math::max : Math::min));
    record("tcp", best);
  }

  private Map<String, Double> measure(String transport, List<String> parts) throws IOException {
    Map<String, Double> figures = new LinkedHashMap<>();
    try (Child server = start(transport, List.of());
        Child client = start(transport, List.of())) {
      client.ask("cpu"); // It has started, so the first call has both cores.
      String echo = " " + (int) server.ask("serve-echo");
      if (parts.contains("everyday")) {
        figures.put("first", client.ask("first" + echo));
        figures.put("short", client.ask("short" + echo));
        measurePaced(server, client, "prepare" + echo + " 0", "paced", figures);
      }
      for (String figure : List.of("latency", "bandwidth")) {
        if (parts.contains(figure)) {
          figures.put(figure, client.ask(figure + echo));
        }
      }
      if (parts.contains("everyday")) {
        measurePaced(server, client, "prepare" + echo + " 2", "thinned", figures);
      }
      if (parts.contains("grpc") || parts.contains("one-core")) {
        String calls = "grpc " + (int) server.ask("serve-grpc");
        figures.put("grpc.16", client.ask(calls + " 16"));
        if (parts.contains("grpc")) {
          figures.put("grpc.1", client.ask(calls + " 1"));
        }
        if (parts.contains("one-core")) {
          pin(server, 0);
          pin(client, 1);
          figures.put("one-core", client.ask(calls + " 16"));
        }
      }
    }
    for (String figure : parts.contains("young") ? YOUNG : List.<String>of()) {
      try (Child server = start(transport, List.of());
          Child client = start(transport, List.of())) {
        client.ask("cpu");
        figures.put(figure, client.ask(figure + " " + (int) server.ask("serve-echo")));
      }
    }
    if (parts.contains("flight") && !transport.equals("NIO")) {
      try (Child server = startFlight(transport);
          Child client = startFlight(transport)) {
        figures.put("flight", client.ask("fetch " + (int) server.ask("serve")));
      }
    }
    if (parts.contains("no-nic")) {
      String far = "-Dserver=" + TwoHosts.FAR_ADDRESS;
      try (TwoHosts hosts = new TwoHosts(work, 0);
          Child server = start(transport, hosts.atFarHost(), far);
          Child client = start(transport, List.of(), far)) {
        figures.put("no-nic", client.ask("bandwidth " + (int) server.ask("serve-echo")));
      }
    }
    record(transport.toLowerCase(Locale.ROOT), figures);
    return figures;
  }

  private static void measurePaced(
      Child server, Child client, String preparation, String name, Map<String, Double> figures)
      throws IOException {
    client.ask(preparation);
    double before = server.ask("cpu") + client.ask("cpu");
    figures.put(name + ".p99", client.ask("paced"));
    figures.put(name + ".cpu", (server.ask("cpu") + client.ask("cpu") - before) / 1e3);
  }

  private static void pin(Child peer, int core) throws IOException {
    List<String> command =
        List.of("taskset", "--all-tasks", "--cpu-list", "--pid", "" + core, "" + peer.pid());
    try (Child taskset = new Child(Map.of(), command)) {
      taskset.finish();
    }
  }

  private void record(String subject, Map<String, Double> figures) throws IOException {
    for (Map.Entry<String, Double> figure : figures.entrySet()) {
      samples.record("netty." + subject + "." + figure.getKey(), figure.getValue());
    }
  }

  private Child start(String transport, List<String> wrapper, String... options)
      throws IOException {
    List<String> command = new ArrayList<>(wrapper);
    command.add(System.getProperty("java.home") + "/bin/java");
    Collections.addAll(command, options);
    Collections.addAll(
        command,
        "--enable-native-access=ALL-UNNAMED",
        "-cp",
        System.getProperty("java.class.path")
            + ":"
            + Files.readString(work.resolve("netty-classpath")).strip(),
        "org.hotverbs.benchmarks.netty.Peer",
        transport);
    return new Child(Map.of(), command, LONGEST_LIFE);
  }

  /** Flight's many jars stay in the module that tests it. Its own traffic is its warm-up. */
  private Child startFlight(String transport) throws IOException {
    Path frameworks = work.resolve("../../frameworks/target");
    return new Child(
        Map.of(),
        List.of(
            System.getProperty("java.home") + "/bin/java",
            "--enable-native-access=ALL-UNNAMED",
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            "-Dsun.misc.unsafe.memory.access=allow",
            "-Dhotverbs.netty.warmup.millis=0",
            "-cp",
            frameworks.resolve("test-classes")
                + ":"
                + Files.readString(frameworks.resolve("classpath")).strip(),
            "org.hotverbs.itest.frameworks.FlightPeer",
            transport),
        LONGEST_LIFE);
  }
}
