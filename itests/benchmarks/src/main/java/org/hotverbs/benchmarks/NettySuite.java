package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes one round of the samples that {@link NettyRows} compares. Each transport gets two new
 * processes, each an {@code org.hotverbs.benchmarks.netty.Peer}.
 */
final class NettySuite {
  private static final List<String> PARTS = List.of("latency", "bandwidth", "grpc", "tcp-only");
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
    List<String> onOurTcp =
        parts.contains("tcp-only") ? List.of("latency", "bandwidth") : List.of();
    List<String> overTcp = new ArrayList<>(parts);
    overTcp.addAll(onOurTcp);

    measure("hotverbs", "HOTVERBS", parts);
    Map<String, Double> nio = measure("nio", "NIO", overTcp);
    Map<String, Double> best = measure("epoll", "EPOLL", overTcp);
    nio.forEach(
        (figure, value) ->
            best.merge(figure, value, figure.equals("latency") ? Math::min : Math::max));
    record("tcp", best);
    measure("tcp-only", "HOTVERBS", onOurTcp, "-Dhotverbs.upgrade=never");
  }

  private Map<String, Double> measure(
      String subject, String transport, List<String> parts, String... options) throws IOException {
    Map<String, Double> figures = new LinkedHashMap<>();
    if (Collections.disjoint(parts, List.of("latency", "bandwidth", "grpc"))) {
      return figures;
    }
    try (Child server = start(transport, options);
        Child client = start(transport, options)) {
      for (String figure : List.of("latency", "bandwidth")) {
        if (parts.contains(figure)) {
          figures.put(figure, ask(client, figure + " " + (int) ask(server, "serve-echo")));
        }
      }
      if (parts.contains("grpc")) {
        String calls = "grpc " + (int) ask(server, "serve-grpc");
        figures.put("grpc.16", ask(client, calls + " 16"));
        figures.put("grpc.1", ask(client, calls + " 1"));
        figures.put("grpc.direct", ask(client, "direct " + (int) ask(server, "serve-direct")));
      }
    }
    record(subject, figures);
    return figures;
  }

  private void record(String subject, Map<String, Double> figures) throws IOException {
    for (Map.Entry<String, Double> figure : figures.entrySet()) {
      samples.record("netty." + subject + "." + figure.getKey(), figure.getValue());
    }
  }

  private Child start(String transport, String... options) throws IOException {
    List<String> command = new ArrayList<>();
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
