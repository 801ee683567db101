package org.hotverbs.metrics.internal;

import io.prometheus.metrics.model.snapshots.Labels;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.ChannelTotals;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Stall;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.WireTraffic;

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
    count(
        samples,
        "failovers",
        "How often a channel has lost a link or its TCP connection, and carried on.",
        totals.failovers());
    count(samples, "failures", "Channels that have failed.", totals.failures());
    count(
        samples,
        "connect_failures",
        "Channels that could not be set up.",
        Domain.connectFailures());
    count(samples, "fallbacks", "How often a channel has passed a NIC over.", Domain.fallbacks());
    count(
        samples,
        "rejected_packets",
        "Packets and TLS records that have failed their check.",
        Domain.rejectedPackets());
    List<ChannelStatus> channels = Domain.channels();
    samples.gauge(
        "hotverbs_channels_resuming",
        "Channels that have lost their TCP connection, or the RDMA that they demand.",
        Labels.EMPTY,
        count(channels, it -> it.state() == Channel.State.RESUMING && it.device() != null));
    for (String wire : ChannelStatus.WIRES) {
      samples.gauge(
          "hotverbs_channels_by_wire",
          "Open channels, by what carries their messages.",
          Samples.labels("wire", wire),
          count(channels, it -> wire.equals(it.wire())));
    }
    for (WireTraffic traffic : Domain.traffic()) {
      Labels wire = Samples.labels("wire", traffic.wire());
      samples.counter(
          "hotverbs_channel_sent_bytes",
          "The applications' bytes that were sent, by wire.",
          wire,
          (double) traffic.sentBytes());
      samples.counter(
          "hotverbs_channel_received_bytes",
          "The applications' bytes that were received, by wire.",
          wire,
          (double) traffic.receivedBytes());
    }
    for (TcpCause cause : TcpCause.values()) {
      samples.gauge(
          "hotverbs_channels_on_tcp",
          "Open channels that run on TCP, by the reason.",
          Samples.labels("cause", cause.name().toLowerCase(Locale.ROOT)),
          count(channels, it -> it.tcpCause() == cause));
    }
    samples.gauge(
        "hotverbs_channels_off_nic",
        "Open channels that have passed a NIC over.",
        Labels.EMPTY,
        count(channels, it -> it.state() == Channel.State.OPEN && it.fallback() != null));
    for (Stall stall : Stall.values()) {
      samples.gauge(
          "hotverbs_channels_stalled",
          "Channels that have moved nothing for two seconds although they have something to move.",
          Samples.labels("cause", stall.name().toLowerCase(Locale.ROOT)),
          count(channels, it -> it.stall() == stall));
    }
  }

  private static void count(Samples samples, String name, String help, long value) {
    samples.counter("hotverbs_channel_" + name, help, Labels.EMPTY, (double) value);
  }

  private static double count(List<ChannelStatus> channels, Predicate<ChannelStatus> which) {
    return (double) channels.stream().filter(which).count();
  }
}
