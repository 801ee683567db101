package org.hotverbs.shell;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Domain;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.shell.health.ChannelRates;
import org.hotverbs.shell.health.Rates;
import org.hotverbs.shell.health.RatesView;
import org.hotverbs.shell.health.Reading;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description =
        "Shows live rates and errors for each port, and the busiest channels. On a terminal it fills the screen, and q leaves it.")
final class TopCommand extends RdmaCommand {
  private static final int SHOWN_CHANNELS = 8;
  private static final String CHANNEL_COLUMNS = "%-27s %-16s %10s %10s %10s";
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
  void run(DeviceManager manager, Output output) {
    within("--count", count, 1, Integer.MAX_VALUE);
    Duration wait = interval(interval);
    Caller.Screen screen = output.caller().screen();
    RatesView view = new RatesView(screen.outIsTerminal(), screen.color(), screen.unicode());
    List<Reading> before = Reading.ofAllPorts(manager);
    List<ChannelStatus> channelsBefore = Domain.channels();
    for (int sample = 0; sample < (json ? 1 : count) && !output.out().checkError(); sample++) {
      try {
        Thread.sleep(wait.toMillis());
      } catch (InterruptedException theWayToLeave) {
        return;
      }
      List<Reading> after = Reading.ofAllPorts(manager);
      List<ChannelStatus> channels = Domain.channels();
      List<Rates> rates = Rates.between(before, after);
      List<String> lines = new ArrayList<>(view.lines(rates));
      lines.addAll(busiest(ChannelRates.between(channelsBefore, channels)));
      before = after;
      channelsBefore = channels;
      output.result(
          rates.stream().map(TopCommand::document).toList(),
          () ->
              output
                  .out()
                  .print(
                      screen.outIsTerminal()
                          ? HOME
                              + String.join(CLEAR_LINE + "\n", lines)
                              + CLEAR_LINE
                              + "\n"
                              + CLEAR_BELOW
                          : String.join("\n", lines) + "\n"));
    }
  }

  /** Stalled channels come first, since they are what an operator looks for. */
  private static List<String> busiest(List<ChannelRates> channels) {
    List<String> lines =
        channels.stream()
            .filter(it -> it.status().state() != Channel.State.FAILED)
            .sorted(
                Comparator.comparing((ChannelRates it) -> it.status().stall() == null)
                    .thenComparingDouble(it -> -it.sentBytes() - it.receivedBytes()))
            .limit(SHOWN_CHANNELS)
            .map(
                it ->
                    CHANNEL_COLUMNS.formatted(
                        Output.printable(it.status().peer()),
                        ChannelsCommand.state(it.status()),
                        ChannelsCommand.size(it.receivedBytes()),
                        ChannelsCommand.size(it.sentBytes()),
                        ChannelsCommand.size((double) it.status().backlogBytes())))
            .collect(Collectors.toCollection(ArrayList::new));
    if (!lines.isEmpty()) {
      lines.add(0, CHANNEL_COLUMNS.formatted("CHANNEL TO", "STATE", "IN/s", "OUT/s", "BACKLOG"));
    }
    return lines;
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
