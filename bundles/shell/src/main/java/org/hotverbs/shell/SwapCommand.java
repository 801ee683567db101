package org.hotverbs.shell;

import java.util.Locale;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DriverStatus;
import org.hotverbs.manager.SwapReport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    description =
        "Replaces a device's driver under traffic. If that fails, the old driver goes on serving.")
final class SwapCommand extends RdmaCommand {
  @Parameters(index = "0", paramLabel = "DEV", description = "The device's name.")
  String device = "";

  @Parameters(
      index = "1",
      paramLabel = "DRIVER-or-JAR",
      description =
          "A driver's name, or a path that has a '/' or ends in .jar. The current driver's name loads a fresh copy.")
  String target = "";

  @Override
  void run(DeviceManager manager, Output output) {
    boolean isJar = target.contains("/") || target.toLowerCase(Locale.ROOT).endsWith(".jar");
    SwapReport report =
        isJar
            ? manager.swap(device, output.caller().folder().resolve(target))
            : manager.swap(device, target);
    output.result(
        Documents.object(
            "device",
            report.device(),
            "from",
            Documents.driver(report.from()),
            "to",
            Documents.driver(report.to()),
            "pauseMicros",
            report.pause().toNanos() / 1000),
        () -> output.line(describe(report)));
  }

  static String describe(SwapReport report) {
    return report.device()
        + ": "
        + describe(report.from())
        + " -> "
        + describe(report.to())
        + ", paused "
        + report.pause().toNanos() / 1000
        + " us";
  }

  private static String describe(DriverStatus driver) {
    return driver.bundle() == null
        ? driver.name() + (driver.version() == null ? "" : " " + driver.version())
        : driver.name() + " (bundle " + driver.bundle() + ")";
  }
}
