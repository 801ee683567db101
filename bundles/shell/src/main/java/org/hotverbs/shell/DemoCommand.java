package org.hotverbs.shell;

import java.time.Duration;
import org.hotverbs.discovery.Host;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.tools.soak.DeviceLoss;
import org.hotverbs.tools.soak.Soak;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    description =
        "Lists devices and drivers, runs verified traffic, swaps the driver under it, and pulls a device out under a channel.")
final class DemoCommand extends RdmaCommand {
  private static final int QUEUE_PAIRS = 4;
  private static final int SWAPS = 3;

  @Mixin DeviceOption device = new DeviceOption();

  @Override
  void run(DeviceManager manager, Output output) throws InterruptedException {
    RdmaDevice chosen = device.in(manager);
    output.line(Host.summary() + ", Java " + Runtime.version().feature());
    output.line("");
    DevicesCommand.summarize(manager.statuses(), output);
    output.line("");
    DriversCommand.summarize(manager.drivers(), output);
    output.line("");
    output.line(
        "Running verified traffic on "
            + QUEUE_PAIRS
            + " connections of "
            + chosen.name()
            + ", and replacing its driver "
            + SWAPS
            + " times:");
    SoakCommand.report(
        new Soak(manager, chosen, chosen, QUEUE_PAIRS, Soak.DEFAULT_PATIENCE)
            .run(
                Duration.ofSeconds(2),
                SWAPS,
                swap -> output.line("  " + SwapCommand.describe(swap))),
        output);
    if (!json) {
      output.line("");
      output.line("Running a channel that loses its device:");
      DeviceLoss.show(manager, line -> output.line("  " + line));
    }
  }
}
