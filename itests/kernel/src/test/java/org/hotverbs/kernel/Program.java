package org.hotverbs.kernel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** A process that a test started, on the host or in the guest. Closing it ends it. */
public final class Program implements AutoCloseable {
  private final List<String> command;
  private final Process process;
  private final Queue<String> out = new ConcurrentLinkedQueue<>();
  private final Queue<String> all = new ConcurrentLinkedQueue<>();
  private final List<Thread> readers;

  private Program(List<String> command, boolean echo) {
    this.command = command;
    try {
      process = new ProcessBuilder(command).directory(Lab.checkout().toFile()).start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    readers =
        List.of(
            collect(process.getInputStream(), out, echo),
            collect(process.getErrorStream(), new ArrayDeque<>(), echo));
  }

  /** Starts a command in the checkout. */
  public static Program start(String... command) {
    return start(List.of(command));
  }

  public static Program start(List<String> command) {
    return new Program(command, false);
  }

  /** As {@link #start(List)}, and shows the output as it comes. */
  public static Program startVisibly(List<String> command) {
    return new Program(command, true);
  }

  /** Runs a short command, whose words contain no spaces, and returns its standard output. */
  public static String run(String words) {
    return start(words.split(" ")).succeed(Duration.ofMinutes(1));
  }

  /**
   * Ends the input, waits for the end and returns the exit status. Fails with the output if time
   * runs out.
   */
  public int finish(Duration timeout) {
    try {
      process.getOutputStream().close();
      assertTrue(
          process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS),
          () -> "still running after " + timeout + ": " + this);
      for (Thread reader : readers) {
        reader.join(timeout.toMillis());
      }
      return process.exitValue();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError("interrupted: " + this, e);
    } finally {
      close();
    }
  }

  /** Returns the standard output. Fails with all output unless the exit status is 0. */
  public String succeed(Duration timeout) {
    assertEquals(0, finish(timeout), this::toString);
    return String.join("", out);
  }

  /** Writes a line to the standard input. */
  public void type(String line) {
    try {
      process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
      process.getOutputStream().flush();
    } catch (IOException e) {
      throw new AssertionError("cannot type " + line + " into " + this, e);
    }
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Returns standard output and standard error so far. */
  public String output() {
    return String.join("", all);
  }

  @Override
  public void close() {
    if (process.isAlive()) {
      process.descendants().forEach(ProcessHandle::destroy);
      process.destroy();
    }
  }

  @Override
  public String toString() {
    return String.join(" ", command) + "\n" + output();
  }

  private Thread collect(InputStream stream, Queue<String> into, boolean echo) {
    Thread reader =
        new Thread(
            () -> {
              try (BufferedReader lines =
                  new BufferedReader(new InputStreamReader(stream, StandardCharsets.UTF_8))) {
                for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                  into.add(line + "\n");
                  all.add(line + "\n");
                  if (echo) {
                    System.out.println(line);
                  }
                }
              } catch (IOException e) {
                all.add("(output cut short: " + e + ")\n");
              }
            });
    reader.setDaemon(true);
    reader.start();
    return reader;
  }
}
