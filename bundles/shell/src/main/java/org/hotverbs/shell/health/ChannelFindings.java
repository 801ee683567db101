package org.hotverbs.shell.health;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Stall;
import org.hotverbs.shell.health.Finding.Severity;

/** What is wrong with channels. Those with the same trouble share one finding. */
public final class ChannelFindings {
  private static final int NAMED_PEERS = 3;
  private static final String TRY_THE_WAY =
      "run 'hotverbs doctor HOST:PORT' on the connecting host; 'channels' has the details";

  private final List<ChannelStatus> channels;
  private final List<Finding> findings = new ArrayList<>();

  private ChannelFindings(List<ChannelStatus> channels) {
    this.channels = channels;
  }

  public static List<Finding> of(List<ChannelStatus> channels) {
    ChannelFindings all = new ChannelFindings(channels);
    for (Stall stall : Stall.values()) {
      all.add(
          it -> it.stall() == stall,
          stall.isBackPressure() ? Severity.WARNING : Severity.ERROR,
          "stalled, since " + stall.cause(),
          stall.fix());
    }
    all.add(
        it -> it.state() == Channel.State.RESUMING && it.stall() == null && it.device() != null,
        Severity.WARNING,
        "resuming",
        "if that lasts, " + TRY_THE_WAY);
    all.add(
        it -> it.state() == Channel.State.FAILED && it.device() == null,
        Severity.WARNING,
        "failed to connect in the last ten minutes",
        TRY_THE_WAY);
    all.add(
        it -> it.state() == Channel.State.FAILED && it.device() != null,
        Severity.WARNING,
        "failed in the last ten minutes",
        "look at the peer's log; 'channels' has each error");
    all.add(
        it -> it.fallback() != null && it.state() != Channel.State.FAILED,
        Severity.WARNING,
        "passed a NIC over",
        "remove the cause, and the channels move back by themselves");
    return all.findings;
  }

  private void add(Predicate<ChannelStatus> trouble, Severity severity, String what, String fix) {
    List<ChannelStatus> troubled = channels.stream().filter(trouble).toList();
    if (troubled.isEmpty()) {
      return;
    }
    List<String> peers = troubled.stream().map(ChannelStatus::peer).distinct().toList();
    ChannelStatus last = troubled.get(troubled.size() - 1);
    String detail =
        Objects.toString(
            last.state() == Channel.State.OPEN ? last.fallback() : last.lastError(), "");
    findings.add(
        new Finding(
            severity,
            last.device(),
            (troubled.size() == 1 ? "the channel" : troubled.size() + " channels")
                + " to "
                + String.join(", ", peers.subList(0, Math.min(peers.size(), NAMED_PEERS)))
                + (peers.size() > NAMED_PEERS ? " and others: " : ": ")
                + what
                + (detail.isEmpty() ? "" : " (" + detail + ")"),
            fix));
  }
}
