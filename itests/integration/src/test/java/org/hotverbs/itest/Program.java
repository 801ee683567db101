package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionTimeoutException;

/** A finished process. */
record Program(int status, String out, String err) {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final Duration DUMP_PATIENCE = Duration.ofSeconds(20);
  private static final String END_OF_DUMP = "JNI global refs";

  /** A process whose output goes to files. */
  record Running(Process process, Path out, Path err) {
    /** Waits until the standard output matches, and returns the first group. */
    String expect(String regex) throws IOException {
      Pattern wanted = Pattern.compile(regex);
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(10))
          .until(() -> !process.isAlive() || wanted.matcher(Files.readString(out)).find());
      Matcher found = wanted.matcher(Files.readString(out));
      assertTrue(found.find(), Files.readString(out) + Files.readString(err));
      return found.group(1);
    }

    Program finish() throws IOException, InterruptedException {
      return finish(PATIENCE);
    }

    Program finish(Duration patience) throws IOException, InterruptedException {
      try {
        assertTrue(
            process.waitFor(patience.toSeconds(), TimeUnit.SECONDS),
            () -> "the program did not end\n" + assertDoesNotThrow(this::outputAndThreads));
        return new Program(process.exitValue(), Files.readString(out), Files.readString(err));
      } finally {
        process.destroyForcibly();
      }
    }

    /** A JVM prints its threads at SIGQUIT, even with a full heap, where jstack cannot attach. */
    private String outputAndThreads() throws IOException, InterruptedException {
      new ProcessBuilder("sh", "-c", "kill -QUIT " + process.pid()).start().waitFor();
      try {
        await()
            .atMost(DUMP_PATIENCE)
            .until(() -> !process.isAlive() || Files.readString(out).contains(END_OF_DUMP));
      } catch (ConditionTimeoutException noDump) {
        // What it has printed may still tell.
      }
      return Files.readString(out) + Files.readString(err);
    }
  }

  static Running start(Path folder, List<String> command) throws IOException {
    Path out = Files.createTempFile(folder, "out", "");
    Path err = Files.createTempFile(folder, "err", "");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return new Running(builder.start(), out, err);
  }

  Program succeeded() {
    assertEquals(0, status, this::toString);
    return this;
  }
}
