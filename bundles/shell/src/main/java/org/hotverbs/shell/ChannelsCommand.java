package org.hotverbs.shell;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Stall;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.shell.health.ChannelRates;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    description =
        "Lists the channels of the process, where each runs and why, and why one stalls. Those that failed in the last ten minutes come last.")
final class ChannelsCommand extends RdmaCommand {
  @Option(
      names = {"-i", "--interval"},
      paramLabel = "SECONDS",
      description = "How long to measure the rates (default: 0.25).")
  double interval = 0.25;

  @Override
  void run(DeviceManager manager, Output output) throws InterruptedException {
    Duration wait = interval(interval);
    List<ChannelStatus> before = Domain.channels();
    if (!before.isEmpty()) {
      Thread.sleep(wait.toMillis());
    }
    List<ChannelRates> channels = ChannelRates.between(before, Domain.channels());
    output.result(
        channels.stream().map(ChannelsCommand::document).toList(),
        () -> {
          table(channels, output);
          channels.forEach(it -> explain(it.status(), output));
        });
  }

  private static void table(List<ChannelRates> channels, Output output) {
    output.table(
        "ID PEER STATE DEVICE WIRE ENCRYPTED AGE SENT RECEIVED SENT/s RECEIVED/s BACKLOG CREDIT FAILOVERS",
        channels,
        rates -> {
          ChannelStatus it = rates.status();
          return Arrays.asList(
              it.id(),
              it.peer(),
              state(it),
              it.device(),
              it.wire(),
              it.encrypted() ? "yes" : "no",
              age(Duration.ofMillis(it.ageMillis())),
              size((double) it.sentBytes()),
              size((double) it.receivedBytes()),
              size(rates.sentBytes()),
              size(rates.receivedBytes()),
              size((double) it.backlogBytes()),
              size((double) it.creditBytes()),
              it.failovers());
        });
  }

  static String state(ChannelStatus channel) {
    return word(channel.state()) + (channel.stall() == null ? "" : ",stalled");
  }

  static String size(double bytes) {
    return ProgressBar.size(bytes).replace(" ", "");
  }

  private static String age(Duration age) {
    return String.format(
        Locale.ROOT, "%d:%02d:%02d", age.toHours(), age.toMinutesPart(), age.toSecondsPart());
  }

  private static void explain(ChannelStatus channel, Output output) {
    String name = "channel " + channel.id() + " to " + channel.peer();
    Stall stall = channel.stall();
    if (stall != null) {
      output.line(
          name + " has stalled for " + channel.stalledMillis() / 1000 + " s: " + stall.cause());
    }
    if (channel.lastError() != null) {
      output.line(name + ", last error: " + channel.lastError());
    }
    if (channel.reason() != null) {
      output.line(name + " is on TCP: " + channel.reason());
    } else if (channel.fallback() != null) {
      output.line(name + " is not on a NIC: " + channel.fallback());
    }
  }

  private static Object document(ChannelRates rates) {
    ChannelStatus it = rates.status();
    return Documents.object(
        "id",
        it.id(),
        "peer",
        it.peer(),
        "local",
        it.local(),
        "state",
        word(it.state()),
        "device",
        it.device(),
        "wire",
        it.wire(),
        "encrypted",
        it.encrypted(),
        "reason",
        it.reason(),
        "tcpCause",
        it.tcpCause() == null ? null : word(it.tcpCause()),
        "ageSeconds",
        it.ageMillis() / 1000.0,
        "sentBytes",
        it.sentBytes(),
        "receivedBytes",
        it.receivedBytes(),
        "sentBytesPerSecond",
        Math.round(rates.sentBytes()),
        "receivedBytesPerSecond",
        Math.round(rates.receivedBytes()),
        "backlogBytes",
        it.backlogBytes(),
        "unreadBytes",
        it.unreadBytes(),
        "creditBytes",
        it.creditBytes(),
        "failovers",
        it.failovers(),
        "stall",
        stall(it),
        "lastError",
        it.lastError(),
        "fallback",
        it.fallback());
  }

  private static @Nullable Object stall(ChannelStatus channel) {
    Stall stall = channel.stall();
    return stall == null
        ? null
        : Documents.object(
            "kind", word(stall),
            "seconds", channel.stalledMillis() / 1000.0,
            "cause", stall.cause(),
            "fix", stall.fix());
  }

  static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
