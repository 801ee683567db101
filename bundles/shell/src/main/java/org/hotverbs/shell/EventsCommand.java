package org.hotverbs.shell;

import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.DeviceEvent;
import org.hotverbs.rdma.Subscription;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(description = "Prints the latest 1,000 events in the lives of devices.")
final class EventsCommand extends RdmaCommand {
  @Option(
      names = {"-f", "--follow"},
      description = "Go on printing events until interrupted.")
  boolean follow;

  @Override
  void run(DeviceManager manager, Output output) throws InterruptedException {
    if (!follow) {
      List<DeviceEvent> events = manager.events();
      output.result(
          events.stream().map(Documents::event).toList(),
          () -> events.forEach(event -> output.line(describe(event))));
      return;
    }
    if (json) {
      throw new IllegalArgumentException(
          "--follow never ends, so it cannot give one JSON document");
    }
    // Gogo's streams belong to this thread, so the printing has to happen here.
    BlockingQueue<DeviceEvent> arrivals = new LinkedBlockingQueue<>();
    Subscription subscription = manager.follow(arrivals::add);
    try (subscription) {
      while (!output.out().checkError()) {
        output.line(describe(arrivals.take()));
      }
    }
  }

  private static String describe(DeviceEvent event) {
    return String.format(
        "%-24s  %-12s  %s",
        event.time().truncatedTo(ChronoUnit.MILLIS), event.kind(), Output.subjectAndDetail(event));
  }
}
