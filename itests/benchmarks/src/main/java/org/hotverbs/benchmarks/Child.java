package org.hotverbs.benchmarks;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A program whose output is read by line. It is ended if it outlasts its time, or this JVM. */
final class Child implements AutoCloseable {
  // A peer limits each step itself. This is for one that hangs.
  static final Duration PEER_LIFE = Duration.ofMinutes(4);

  private static final Duration PATIENCE = Duration.ofHours(1);

  private final List<String> command;
  private final Process process;
  private final BufferedReader output;

  Child(Map<String, String> environment, List<String> command) throws IOException {
    this(environment, command, PATIENCE);
  }

  Child(Map<String, String> environment, List<String> command, Duration patience)
      throws IOException {
    this.command = command;
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(environment);
    process = builder.start();
    output = process.inputReader(StandardCharsets.UTF_8);
    CompletableFuture.delayedExecutor(patience.toMillis(), TimeUnit.MILLISECONDS)
        .execute(process::destroyForcibly);
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
  }

  void type(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
    process.getOutputStream().flush();
  }

  long pid() {
    return process.pid();
  }

  void endInput() throws IOException {
    process.getOutputStream().close();
  }

  /** Returns the output up to and with the next line that ends with one of the marks. */
  String readUntil(String... marks) throws IOException {
    StringBuilder text = new StringBuilder();
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      text.append(line).append('\n');
      if (Stream.of(marks).anyMatch(line::endsWith)) {
        return text.toString();
      }
    }
    throw new IOException(command + " ended early:\n" + text);
  }

  /** Returns all the output of a program that must succeed. */
  String finish() throws IOException {
    String text = output.lines().collect(Collectors.joining("\n"));
    if (process.onExit().join().exitValue() != 0) {
      throw new IOException(command + " failed:\n" + text);
    }
    return text;
  }

  /** Waits until something listens on a TCP port, without using up a server's one connection. */
  void awaitListener(int port) throws IOException {
    Pattern listening = Pattern.compile(String.format(":%04X 0+:0000 0A ", port));
    while (process.isAlive()) {
      for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
        if (Files.exists(table) && listening.matcher(Files.readString(table)).find()) {
          return;
        }
      }
      LockSupport.parkNanos(20_000_000);
    }
    throw new IOException(command + " ended early:\n" + finish());
  }

  /** Returns the number in the first group of a pattern. */
  static double number(String output, String pattern) throws IOException {
    Matcher match = Pattern.compile(pattern, Pattern.MULTILINE).matcher(output);
    if (!match.find()) {
      throw new IOException("nothing matches " + pattern + " in:\n" + output);
    }
    return Double.parseDouble(match.group(1));
  }

  /** Returns the processor time of all the program's threads, in user and kernel mode. */
  Duration cpuTime() throws IOException {
    return process
        .info()
        .totalCpuDuration()
        .orElseThrow(() -> new IOException(command + " ended early"));
  }

  /** Ends the program now, and waits until it has gone. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() throws IOException {
    endInput();
    process.onExit().completeOnTimeout(process, 20, TimeUnit.SECONDS).join().destroyForcibly();
  }

  /** Starts the {@code Peer} of one of the benchmarks' packages, with the distribution's jars. */
  static Child peer(Path checkout, String name, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path")
                    + ":"
                    + checkout.resolve("runtime/target/hotverbs/bundles/*"),
                "org.hotverbs.benchmarks." + name + ".Peer"));
    Collections.addAll(command, arguments);
    return new Child(Map.of(), command, PEER_LIFE);
  }

  /** Gives a peer a command, and returns the number in its answer {@code NUMBER done}. */
  double ask(String command) throws IOException {
    type(command);
    return number(readUntil("done"), "^(\\S+) done$");
  }
}
