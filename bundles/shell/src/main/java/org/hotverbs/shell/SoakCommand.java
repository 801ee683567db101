package org.hotverbs.shell;

import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.tools.soak.Soak;
import org.hotverbs.tools.soak.SoakReport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    description =
        "Runs traffic of every opcode, checks the payload, order and count of every request, and swaps the driver under it.")
final class SoakCommand extends RdmaCommand {
  private static final int DEFAULT_SECONDS = 10;

  @Mixin DeviceOption device = new DeviceOption();

  @Option(
      names = "--peer",
      paramLabel = "DEV",
      description = "The device at the other end, which is not swapped. Default: the same device.")
  @Nullable String peer;

  @Option(names = "--qps", paramLabel = "N", description = "Connections, up to 2,000. Default: 8.")
  int queuePairs = 8;

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "The least time to run. Default: as long as the swaps take, or else 10.")
  @Nullable Integer seconds;

  @Option(
      names = "--swaps",
      paramLabel = "N",
      description = "Fresh copies of the driver to swap in. Default: 0.")
  int swaps;

  @Option(
      names = "--timeout",
      paramLabel = "SECONDS",
      description =
          "How long traffic may stand still before its requests count as lost. Default: 30.")
  int timeout = (int) Soak.DEFAULT_PATIENCE.toSeconds();

  @Override
  void run(DeviceManager manager, Output output) throws InterruptedException {
    within("--qps", queuePairs, 1, Soak.MAX_CONNECTIONS);
    within("--swaps", swaps, 0, 1_000_000);
    within("--timeout", timeout, 1, 3600);
    int least =
        seconds != null
            ? within("--seconds", seconds, 1, 31_536_000)
            : swaps > 0 ? 0 : DEFAULT_SECONDS;
    RdmaDevice chosen = device.in(manager);
    AtomicInteger done = new AtomicInteger();
    report(
        new Soak(
                manager,
                chosen,
                peer == null ? chosen : manager.device(peer),
                queuePairs,
                Duration.ofSeconds(timeout))
            .run(
                Duration.ofSeconds(least),
                swaps,
                swap -> {
                  if (done.incrementAndGet() % Math.max(1, swaps / 10) == 0) {
                    output.progress("swap " + done + " of " + swaps);
                  }
                }),
        output);
  }

  static void report(SoakReport report, Output output) {
    SoakReport.Pauses pauses = report.pauses();
    SoakReport.Recovery recovery = report.recovery();
    output.result(
        Documents.object(
            "device",
            report.device(),
            "driver",
            report.driver(),
            "completed",
            report.completed(),
            "lost",
            report.lost(),
            "duplicated",
            report.duplicated(),
            "reordered",
            report.reordered(),
            "corrupt",
            report.corrupt(),
            "swaps",
            report.swaps(),
            "pauseMicros",
            Documents.object(
                "p50",
                pauses == null ? null : pauses.p50(),
                "p99",
                pauses == null ? null : pauses.p99(),
                "max",
                pauses == null ? null : pauses.max()),
            "recovery",
            recovery == null
                ? null
                : Documents.object(
                    "medianMillis",
                    recovery.medianMillis(),
                    "maxMillis",
                    recovery.maxMillis(),
                    "percentWhileLoading",
                    recovery.percentWhileLoading()),
            "longestGapMicros",
            report.longestGapMicros(),
            "error",
            report.error()),
        () -> {
          output.line(
              String.format(
                  Locale.ROOT,
                  "%,d requests on %s (%s): %d lost, %d duplicated, %d reordered, %d corrupt",
                  report.completed(),
                  report.device(),
                  report.driver(),
                  report.lost(),
                  report.duplicated(),
                  report.reordered(),
                  report.corrupt()));
          if (pauses != null) {
            output.line(
                String.format(
                    Locale.ROOT,
                    "%,d swaps, pausing for %,d us at the median, %,d us at p99 and %,d us at most",
                    report.swaps(),
                    pauses.p50(),
                    pauses.p99(),
                    pauses.max()));
          }
          if (recovery != null) {
            output.line(
                String.format(
                    Locale.ROOT,
                    "The rate was %d%% while a driver was loaded, and back to 90%% after %,d ms at the median and %,d ms at most",
                    recovery.percentWhileLoading(),
                    recovery.medianMillis(),
                    recovery.maxMillis()));
          }
          output.line(
              String.format(
                  Locale.ROOT,
                  "The longest gap between completions was %,d us",
                  report.longestGapMicros()));
        });
    if (!report.passed()) {
      throw new CommandFailed(
          CommandFailed.FAILURE,
          Objects.requireNonNullElse(
              report.error(), "requests were lost, duplicated, reordered or corrupted"));
    }
  }
}
