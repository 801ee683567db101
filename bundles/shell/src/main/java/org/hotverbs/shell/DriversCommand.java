package org.hotverbs.shell;

import java.util.Arrays;
import java.util.List;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DriverStatus;
import picocli.CommandLine.Command;

@Command(description = "Lists drivers, the devices that they hold, and why one is unavailable.")
final class DriversCommand extends RdmaCommand {
  @Override
  void run(DeviceManager manager, Output output) {
    List<DriverStatus> drivers = manager.drivers();
    output.result(
        drivers.stream().map(Documents::driver).toList(), () -> summarize(drivers, output));
  }

  static void summarize(List<DriverStatus> drivers, Output output) {
    output.table(
        "DRIVER VERSION BUNDLE DEVICES",
        drivers,
        driver ->
            Arrays.asList(
                driver.name(),
                driver.version(),
                driver.bundle(),
                driver.devices().isEmpty() ? null : String.join(",", driver.devices())));
    drivers.stream()
        .filter(driver -> driver.reason() != null)
        .forEach(driver -> output.line(driver.name() + " is unavailable: " + driver.reason()));
  }
}
