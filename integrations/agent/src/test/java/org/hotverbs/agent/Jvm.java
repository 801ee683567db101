package org.hotverbs.agent;

import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A process that runs {@link Echo}. */
final class Jvm implements AutoCloseable {
  static final Path JAR = Path.of("target/hotverbs-agent.jar").toAbsolutePath();
  static final String AGENT = "-javaagent:" + JAR;

  final Process process;

  private final BufferedReader output;
  private final List<String> notices = new ArrayList<>();

  Jvm(String... options) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of(options));
    command.addAll(List.of("-cp", "target/test-classes", Echo.class.getName()));
    process = new ProcessBuilder(command).redirectErrorStream(true).start();
    output = process.inputReader(StandardCharsets.UTF_8);
  }

  /** Starts one with the agent, and with all of its sockets listed. */
  static Jvm listed(String... options) throws IOException {
    return new Jvm(
        Stream.concat(
                Stream.of(AGENT, "-Dhotverbs.agent.ports=0", "-Dhotverbs.agent.targets=LocalHost"),
                Stream.of(options))
            .toArray(String[]::new));
  }

  void type(String command, int number) throws IOException {
    process
        .getOutputStream()
        .write((command + " " + number + "\n").getBytes(StandardCharsets.UTF_8));
    process.getOutputStream().flush();
  }

  int ask(String command, int number) throws IOException {
    type(command, number);
    return answer();
  }

  int answer() throws IOException {
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      if (line.startsWith("answer ")) {
        return Integer.parseInt(line.substring("answer ".length()));
      }
      notices.add(line);
    }
    throw new EOFException("it ended: " + notices);
  }

  /** Returns what it has printed beside its answers. */
  List<String> notices() {
    return notices;
  }

  void awaitMove() {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .atMost(Duration.ofSeconds(50))
        .until(() -> ask("call", 20_000) > 0);
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
