package org.hotverbs.metrics.internal;

import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.Locale;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.ChannelTotals;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Stall;

/** The channels of the process. No label names a peer, since their number has no bound. */
final class ChannelSamples {
  private ChannelSamples() {}

  static void add(Samples samples) {
    ChannelTotals totals = Domain.totals();
    samples.gauge(
        "hotverbs_channels",
        "Channels that are connected or resuming.",
        Labels.EMPTY,
        (double) totals.open());
    count(samples, "failovers", "How often a channel has resumed.", totals.failovers());
    count(samples, "failures", "Channels that have failed.", totals.failures());
    count(
        samples,
        "connect_failures",
        "Channels that could not be set up.",
        Domain.connectFailures());
    count(
        samples,
        "fallbacks",
        "How often a channel has passed a NIC over for a software device.",
        Domain.fallbacks());
    List<ChannelStatus> channels = Domain.channels();
    samples.gauge(
        "hotverbs_channels_resuming",
        "Channels that have lost their link and look for another.",
        Labels.EMPTY,
        (double)
            channels.stream()
                .filter(it -> it.state() == Channel.State.RESUMING && it.device() != null)
                .count());
    for (Stall stall : Stall.values()) {
      samples.gauge(
          "hotverbs_channels_stalled",
          "Channels that have moved nothing for two seconds although they have something to move.",
          Samples.labels("cause", stall.name().toLowerCase(Locale.ROOT)),
          (double) channels.stream().filter(it -> it.stall() == stall).count());
    }
  }

  private static void count(Samples samples, String name, String help, long value) {
    samples.counter("hotverbs_channel_" + name, help, Labels.EMPTY, (double) value);
  }
}
