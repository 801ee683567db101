package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A running {@code hotverbs shell} on this JDK. */
final class Shell implements AutoCloseable {
  private static final String MARK = "end-of-command";
  private static final String WAITING = "port " + Runner.PORT;

  private final Child child;

  /**
   * @param wrapper the words before the program, if any
   */
  Shell(List<String> wrapper, Path checkout, Map<String, String> environment, String... options)
      throws IOException {
    Map<String, String> all = new HashMap<>(environment);
    all.put("JAVA_HOME", System.getProperty("java.home"));
    List<String> command = new ArrayList<>(wrapper);
    command.add(checkout.resolve("runtime/target/hotverbs/bin/hotverbs").toString());
    Collections.addAll(command, options);
    command.add("shell");
    child = new Child(all, command);
  }

  /** Returns the environment that keeps software devices off shared memory. */
  static Map<String, String> overUdp() {
    return withJavaOption("-Dhotverbs.shm=false");
  }

  static Map<String, String> withJavaOption(String option) {
    return Map.of("JAVA_OPTS", System.getenv().getOrDefault("JAVA_OPTS", "") + " " + option);
  }

  String run(String command) throws IOException {
    child.type(command + "\necho " + MARK);
    return child.readUntil(MARK);
  }

  /** Runs {@code bench} as the client of another shell, and returns its JSON. */
  String bench(Shell server, String test, String clientOptions, String serverOptions)
      throws IOException {
    return bench(server, test, clientOptions, serverOptions, "127.0.0.1");
  }

  String bench(Shell server, String test, String clientOptions, String serverOptions, String host)
      throws IOException {
    String both = "rdma:bench " + test + " -p " + Runner.PORT + " ";
    server.child.type(both + "--listen " + serverOptions + "\necho " + MARK);
    String greeting = server.child.readUntil(WAITING, MARK);
    if (greeting.contains(MARK)) {
      throw new IOException("the server did not start:\n" + greeting);
    }
    String json = run(both + "--json " + clientOptions + " " + host);
    field(json, "medianMicros"); // If the client failed, the server may never end.
    server.child.readUntil(MARK);
    return json;
  }

  Duration cpuTime() throws IOException {
    return child.cpuTime();
  }

  static double field(String json, String name) throws IOException {
    return Child.number(json, "\"" + name + "\": ([-+.E\\d]+)");
  }

  @Override
  public void close() throws IOException {
    child.close();
  }
}
