package org.hotverbs.shell;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.hotverbs.transfer.Progress;
import org.junit.jupiter.api.Test;

class ProgressBarTest {
  private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
  private final Output output =
      new Output(
          new Caller(
              new PrintStream(OutputStream.nullOutputStream()),
              new PrintStream(printed, true, StandardCharsets.UTF_8),
              Path.of(""),
              Caller.Screen.NONE),
          false);

  /** Of 1,000 MiB, the receiver had 200 before. */
  private static Progress after(int seconds, long mebibytes) {
    return new Progress(
        0, 0, (200 + mebibytes) << 20, 1000 << 20, mebibytes << 20, 0, Duration.ofSeconds(seconds));
  }

  @Test
  void aTerminalGetsOneLineThatNoticesAndTheEndErase() {
    try (ProgressBar bar = new ProgressBar(output, true)) {
      bar.show(after(5, 0)); // The seconds that went into checking do not lower the rate.
      bar.show(after(6, 100));
      bar.note("skipped a\033[2J");
      bar.show(after(7, 300));
    }
    assertEquals(
        "<[######--------------] 30% 300.0 MiB of 1000.0 MiB, 100.0 MiB/s, 0:00:07 left<skipped a\\u001b[2J\n<[##########----------] 50% 500.0 MiB of 1000.0 MiB, 150.0 MiB/s, 0:00:04 left<",
        printed.toString(StandardCharsets.UTF_8).replace("\r\033[K", "<"));
  }

  @Test
  void aPipeGetsAPlainLineNowAndThenWithTheRecentRate() {
    try (ProgressBar bar = new ProgressBar(output, false)) {
      IntStream.rangeClosed(1, 9).forEach(second -> bar.show(after(second, 290 + 2 * second)));
    }
    assertEquals(
        "50% 500.0 MiB of 1000.0 MiB, 2.0 MiB/s, 0:04:10 left\n",
        printed.toString(StandardCharsets.UTF_8));
  }
}
