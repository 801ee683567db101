package org.hotverbs.shell;

import java.nio.charset.StandardCharsets;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.metrics.Metrics;
import picocli.CommandLine.Command;

@Command(description = "Prints the Prometheus page once.")
final class MetricsCommand extends RdmaCommand {
  @Override
  void run(DeviceManager manager, Output output) {
    String page = Metrics.page(manager);
    output.result(
        Documents.object("page", page),
        () -> output.out().writeBytes(page.getBytes(StandardCharsets.UTF_8)));
  }
}
