package org.hotverbs.shell;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import org.hotverbs.transfer.Progress;

/**
 * Shows a transfer on standard error: as one line that is redrawn on a terminal, and else as a line
 * now and then. Thread-safe.
 */
final class ProgressBar implements AutoCloseable {
  private static final int CELLS = 20;
  private static final Duration BETWEEN_LINES = Duration.ofSeconds(5);

  /** The rate is that of about this much time past, so that it follows a change. */
  private static final Duration MEMORY = Duration.ofSeconds(3);

  private static final String ERASE_LINE = "\r\033[K";
  private static final Progress START = new Progress(0, 0, 0, 0, 0, 0, Duration.ZERO);

  private final Output output;
  private final boolean terminal;
  private final ArrayDeque<Progress> recent = new ArrayDeque<>(List.of(START));
  private Duration lastLine = Duration.ZERO;
  private boolean drawn;

  ProgressBar(Output output, boolean terminal) {
    this.output = output;
    this.terminal = terminal;
  }

  static ProgressBar on(Output output) {
    return new ProgressBar(output, output.caller().screen().errIsTerminal());
  }

  synchronized void show(Progress now) {
    if (recent.getLast().equals(START) && now.bytes() > now.transferredBytes()) {
      // The time so far went into checking what was there already, and says nothing of the rate.
      recent.clear();
      recent.add(now);
      return;
    }
    Progress before = recent.getFirst();
    recent.add(now);
    while (recent.size() > 1
        && now.elapsed().minus(recent.getFirst().elapsed()).compareTo(MEMORY) > 0) {
      before = recent.removeFirst();
    }
    double rate =
        (now.transferredBytes() - before.transferredBytes())
            * 1e9
            / Math.max(1, now.elapsed().minus(before.elapsed()).toNanos());
    if (terminal) {
      output.err().print(ERASE_LINE + bar(now) + describe(now, rate));
      output.err().flush();
      drawn = true;
    } else if (now.elapsed().minus(lastLine).compareTo(BETWEEN_LINES) >= 0) {
      output.progress(describe(now, rate));
      lastLine = now.elapsed();
    }
  }

  synchronized void note(String text) {
    erase();
    output.progress(text);
  }

  /** Erases the bar, and is ready for another transfer. */
  @Override
  public synchronized void close() {
    erase();
    recent.clear();
    recent.add(START);
    lastLine = Duration.ZERO;
  }

  static String size(double bytes) {
    int unit = Math.min(6, Math.max(0, Math.getExponent(bytes) / 10));
    return unit == 0
        ? Math.round(bytes) + " B"
        : String.format(
            Locale.ROOT, "%.1f %ciB", Math.scalb(bytes, -10 * unit), " KMGTPE".charAt(unit));
  }

  private void erase() {
    if (drawn) {
      output.err().print(ERASE_LINE);
      output.err().flush();
      drawn = false;
    }
  }

  private static String bar(Progress now) {
    int full = (int) (share(now) * CELLS);
    return now.totalBytes() == 0 ? "" : "[" + "#".repeat(full) + "-".repeat(CELLS - full) + "] ";
  }

  private static String describe(Progress now, double rate) {
    String done = size((double) now.bytes());
    if (now.totalBytes() == 0) {
      return done + ", " + size(rate) + "/s";
    }
    String text =
        (int) (share(now) * 100)
            + "% "
            + done
            + " of "
            + size((double) now.totalBytes())
            + ", "
            + size(rate)
            + "/s";
    if (rate < 1) {
      return text;
    }
    Duration left =
        Duration.ofSeconds((long) Math.ceil(Math.max(0, now.totalBytes() - now.bytes()) / rate));
    return text
        + String.format(
            Locale.ROOT,
            ", %d:%02d:%02d left",
            left.toHours(),
            left.toMinutesPart(),
            left.toSecondsPart());
  }

  private static double share(Progress now) {
    return Math.min(1, (double) now.bytes() / Math.max(1, now.totalBytes()));
  }
}
