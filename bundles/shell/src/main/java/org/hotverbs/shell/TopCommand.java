package org.hotverbs.shell;

import java.util.List;
import java.util.stream.Collectors;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.shell.health.Rates;
import org.hotverbs.shell.health.RatesView;
import org.hotverbs.shell.health.Reading;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description =
        "Shows live rates and errors for each port: a screen on a terminal, and plain lines into a pipe.")
final class TopCommand extends RdmaCommand {
  private static final String HOME = "\u001b[H";
  private static final String CLEAR_LINE = "\u001b[K";
  private static final String CLEAR_BELOW = "\u001b[J";

  @Option(
      names = {"-i", "--interval"},
      paramLabel = "SECONDS",
      description = "The time between samples (default: 1).")
  double interval = 1;

  @Option(
      names = {"-n", "--count"},
      paramLabel = "N",
      description =
          "Stop after this many samples (default: when interrupted). With --json there is one.")
  int count = Integer.MAX_VALUE;

  @Override
  void run(DeviceManager manager, Output output) throws InterruptedException {
    within("--count", count, 1, Integer.MAX_VALUE);
    if (!(interval >= 0.1 && interval <= 3600)) {
      throw new IllegalArgumentException("--interval must be from 0.1 to 3600, not " + interval);
    }
    Caller.Screen screen = output.caller().screen();
    RatesView view = new RatesView(screen.outIsTerminal(), screen.color(), screen.unicode());
    List<Reading> before = Reading.ofAllPorts(manager);
    for (int sample = 0; sample < (json ? 1 : count) && !output.out().checkError(); sample++) {
      Thread.sleep(Math.round(interval * 1000));
      List<Reading> after = Reading.ofAllPorts(manager);
      List<Rates> rates = Rates.between(before, after);
      before = after;
      output.result(
          rates.stream().map(TopCommand::document).toList(),
          () ->
              output
                  .out()
                  .print(
                      screen.outIsTerminal()
                          ? view.lines(rates).stream()
                              .collect(
                                  Collectors.joining(
                                      CLEAR_LINE + "\n", HOME, CLEAR_LINE + "\n" + CLEAR_BELOW))
                          : view.lines(rates).stream()
                              .map(line -> line + "\n")
                              .collect(Collectors.joining())));
    }
  }

  private static Object document(Rates it) {
    return Documents.object(
        "device",
        it.device(),
        "port",
        it.port(),
        "state",
        it.state(),
        "receivedBytesPerSecond",
        it.receivedBytes(),
        "sentBytesPerSecond",
        it.sentBytes(),
        "packetsPerSecond",
        it.packets(),
        "errorsPerSecond",
        it.errors(),
        "errors",
        it.allErrors());
  }
}
