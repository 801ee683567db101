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
      List.of("everyday", "latency", "bandwidth", "grpc", "one-core", "no-nic");
  private static final Set<String> RATES =
      Set.of("short", "bandwidth", "grpc", "one-core", "no-nic");
  private static final Duration LONGEST_LIFE = Duration.ofMinutes(6);
  private static final String DONE = "done";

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
      ask(client, "cpu"); // It has started, so the first call has both cores.
      String echo = " " + (int) ask(server, "serve-echo");
      if (parts.contains("everyday")) {
        figures.put("first", ask(client, "first" + echo));
        figures.put("short", ask(client, "short" + echo));
        measurePaced(server, client, "prepare" + echo + " 0", "paced", figures);
      }
      for (String figure : List.of("latency", "bandwidth")) {
        if (parts.contains(figure)) {
          figures.put(figure, ask(client, figure + echo));
        }
      }
      if (parts.contains("everyday")) {
        measurePaced(server, client, "prepare" + echo + " 2", "thinned", figures);
      }
      if (parts.contains("grpc") || parts.contains("one-core")) {
        String calls = "grpc " + (int) ask(server, "serve-grpc");
        figures.put("grpc.16", ask(client, calls + " 16"));
        if (parts.contains("grpc")) {
          figures.put("grpc.1", ask(client, calls + " 1"));
        }
        if (parts.contains("one-core")) {
          pin(server, 0);
          pin(client, 1);
          figures.put("one-core", ask(client, calls + " 16"));
        }
      }
    }
    if (parts.contains("no-nic")) {
      String far = "-Dserver=" + TwoHosts.FAR_ADDRESS;
      try (TwoHosts hosts = new TwoHosts(work, 0);
          Child server = start(transport, hosts.atFarHost(), far);
          Child client = start(transport, List.of(), far)) {
        figures.put("no-nic", ask(client, "bandwidth " + (int) ask(server, "serve-echo")));
      }
    }
    record(transport.toLowerCase(Locale.ROOT), figures);
    return figures;
  }

  private static void measurePaced(
      Child server, Child client, String preparation, String name, Map<String, Double> figures)
      throws IOException {
    ask(client, preparation);
    double before = ask(server, "cpu") + ask(client, "cpu");
    figures.put(name + ".p99", ask(client, "paced"));
    figures.put(name + ".cpu", (ask(server, "cpu") + ask(client, "cpu") - before) / 1e3);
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

  private static double ask(Child peer, String command) throws IOException {
    peer.type(command);
    return Child.number(peer.readUntil(DONE), "^(\\S+) " + DONE + "$");
  }
}
