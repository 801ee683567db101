package org.hotverbs.itest.agent;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;

/** A {@link Peer} in a process of its own. */
final class Jvm implements AutoCloseable {
  static final Path CHECKOUT = Path.of("../..").toAbsolutePath().normalize();
  static final String AGENT =
      "-javaagent:" + CHECKOUT.resolve("integrations/agent/target/hotverbs-agent.jar");

  private final Process process;
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>();
  private final Queue<String> printed = new ConcurrentLinkedQueue<>();

  Jvm(List<String> command) throws IOException {
    process = new ProcessBuilder(command).redirectErrorStream(true).start();
    new Thread(this::read).start();
  }

  /** Returns the command of a JVM that starts quickly, and whose connections move at once. */
  static List<String> java(Path temporary, Class<?> main, String argument, List<String> options) {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx1g",
                "--enable-native-access=ALL-UNNAMED",
                "--add-opens=java.base/java.nio=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + temporary,
                "-Dhotverbs.upgrade=always"));
    if (Runtime.version().feature() >= 24) {
      command.add("--sun-misc-unsafe-memory-access=allow");
    }
    command.addAll(options);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName(), argument));
    return command;
  }

  double ask(String command, int number) throws IOException, InterruptedException {
    process
        .getOutputStream()
        .write((command + " " + number + "\n").getBytes(StandardCharsets.UTF_8));
    process.getOutputStream().flush();
    return answer();
  }

  double answer() throws InterruptedException {
    while (true) {
      String line =
          lines.take().orElseThrow(() -> new AssertionError("it has ended:\n" + printed()));
      if (line.matches("\\S+ done")) {
        return Double.parseDouble(line.substring(0, line.indexOf(' ')));
      }
    }
  }

  String printed() {
    return String.join("\n", printed);
  }

  /** Waits until so many of its connections to or from a port have left TCP. */
  void awaitMoved(int port, int count) {
    await().atMost(Duration.ofMinutes(1)).until(() -> ask("moved", port) >= count);
  }

  /** Runs one of the operator's commands in it. */
  String attach(String... command) throws IOException, InterruptedException {
    List<String> line =
        new ArrayList<>(
            List.of(
                CHECKOUT + "/runtime/target/hotverbs/bin/hotverbs",
                "attach",
                "--pid",
                "" + process.pid()));
    line.addAll(List.of(command));
    Process client = new ProcessBuilder(line).redirectErrorStream(true).start();
    String output = new String(client.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, client.waitFor(), output);
    return output;
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private void read() {
    try (Stream<String> output = process.inputReader(StandardCharsets.UTF_8).lines()) {
      output.forEach(
          line -> {
            printed.add(line);
            lines.add(Optional.of(line));
          });
    } catch (UncheckedIOException killed) {
      printed.add(killed.toString());
    }
    lines.add(Optional.empty());
  }
}
