package org.hotverbs.spark.cluster;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A process whose output goes to a file in {@code target/logs}. Closing it ends all its children.
 */
final class Program implements AutoCloseable {
  static final Path CHECKOUT = Path.of("../..").toAbsolutePath().normalize();

  private final Process process;
  private final Path log;
  private final Duration patience;

  Program(List<String> command) {
    this(command, Duration.ofMinutes(5));
  }

  Program(List<String> command, Duration patience) {
    this.patience = patience;
    try {
      log = Files.createTempFile(Files.createDirectories(Path.of("target/logs")), "", ".log");
      process =
          new ProcessBuilder(command)
              .directory(CHECKOUT.toFile())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a command that must succeed, and returns its output. */
  static String run(String... command) {
    try (Program program = new Program(List.of(command))) {
      program.succeed();
      return program.output();
    }
  }

  ProcessHandle handle() {
    return process.toHandle();
  }

  void type(String line) {
    try {
      process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      throw new AssertionError(toString(), e);
    }
  }

  List<MatchResult> matches(String regex) {
    return Pattern.compile(regex, Pattern.MULTILINE).matcher(output()).results().toList();
  }

  /** Waits for a match in the output, counting from 0. */
  MatchResult awaitMatch(String regex, int index) {
    await(regex + " in " + log)
        .atMost(patience)
        .pollInterval(Duration.ofMillis(200))
        .until(() -> !process.isAlive() || matches(regex).size() > index);
    assertTrue(matches(regex).size() > index, () -> "no " + regex + " in " + this);
    return matches(regex).get(index);
  }

  /** Ends the input, and waits for the exit status 0. */
  void succeed() {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      throw new AssertionError(toString(), e);
    }
    await("the end of " + log).atMost(patience).until(() -> !process.isAlive());
    assertEquals(0, process.exitValue(), this::toString);
  }

  String output() {
    try {
      return Files.readString(log, StandardCharsets.ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    List<ProcessHandle> children = process.descendants().toList();
    process.destroyForcibly();
    children.forEach(ProcessHandle::destroyForcibly);
  }

  @Override
  public String toString() {
    String text = output();
    return log + " ends with:\n" + text.substring(Math.max(0, text.length() - 8000));
  }
}
