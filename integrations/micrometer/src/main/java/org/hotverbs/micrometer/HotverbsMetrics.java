package org.hotverbs.micrometer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.ChannelStatus;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Stall;
import org.hotverbs.channel.TcpCause;
import org.hotverbs.channel.WireTraffic;

/**
 * The figures of all connections and channels of this process. It opens no device, and starts no
 * thread.
 */
public final class HotverbsMetrics implements MeterBinder {
  /** A scrape reads some thirty meters, which share one walk over the connections. */
  private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

  private List<ChannelStatus> channels = List.of();
  private List<WireTraffic> traffic = List.of();
  private long readAt = System.nanoTime() - FRESH_NANOS;

  public HotverbsMetrics() {}

  @Override
  public void bindTo(MeterRegistry registry) {
    for (String wire : ChannelStatus.WIRES) {
      Tags tags = Tags.of("wire", wire);
      gauge(
          registry,
          "channels.by.wire",
          tags,
          "Open connections, by what carries their bytes",
          it -> wire.equals(it.wire()));
      counter(
          registry,
          "sent.bytes",
          tags,
          "The application's bytes that were sent",
          () -> bytes(wire, WireTraffic::sentBytes));
      counter(
          registry,
          "received.bytes",
          tags,
          "The application's bytes that were received",
          () -> bytes(wire, WireTraffic::receivedBytes));
    }
    for (TcpCause cause : TcpCause.values()) {
      gauge(
          registry,
          "channels.on.tcp",
          Tags.of("cause", cause.name().toLowerCase(Locale.ROOT)),
          "Open connections on TCP, by the reason",
          it -> it.tcpCause() == cause);
    }
    for (Stall stall : Stall.values()) {
      gauge(
          registry,
          "channels.stalled",
          Tags.of("cause", stall.name().toLowerCase(Locale.ROOT)),
          "Connections that move nothing although they have something to move",
          it -> it.stall() == stall);
    }
    gauge(
        registry,
        "channels.off.nic",
        Tags.empty(),
        "Open connections that have passed a NIC over",
        it -> it.state() == Channel.State.OPEN && it.fallback() != null);
    counter(
        registry,
        "failovers",
        Tags.empty(),
        "How often a connection has lost a link, and carried on",
        () -> Domain.totals().failovers());
    counter(
        registry,
        "failures",
        Tags.empty(),
        "Channels that have failed",
        () -> Domain.totals().failures());
    counter(
        registry,
        "connect.failures",
        Tags.empty(),
        "Channels that could not be set up",
        Domain::connectFailures);
    counter(
        registry,
        "fallbacks",
        Tags.empty(),
        "How often a connection has passed a NIC over",
        Domain::fallbacks);
    counter(
        registry,
        "rejected.packets",
        Tags.empty(),
        "Packets and TLS records that have failed their check",
        Domain::rejectedPackets);
  }

  private void gauge(
      MeterRegistry registry,
      String name,
      Tags tags,
      String description,
      Predicate<ChannelStatus> which) {
    Gauge.builder("hotverbs." + name, () -> count(which))
        .tags(tags)
        .description(description)
        .register(registry);
  }

  /** A counter holds its object weakly, so it is given one that never goes. */
  private static void counter(
      MeterRegistry registry, String name, Tags tags, String description, LongSupplier value) {
    FunctionCounter.builder(
            "hotverbs.channel." + name, HotverbsMetrics.class, unused -> (double) value.getAsLong())
        .tags(tags)
        .description(description)
        .register(registry);
  }

  private synchronized long count(Predicate<ChannelStatus> which) {
    refresh();
    return channels.stream().filter(which).count();
  }

  private synchronized long bytes(String wire, ToLongFunction<WireTraffic> direction) {
    refresh();
    return traffic.stream().filter(it -> it.wire().equals(wire)).mapToLong(direction).sum();
  }

  private void refresh() {
    if (System.nanoTime() - readAt >= FRESH_NANOS) {
      channels = Domain.channels();
      traffic = Domain.traffic();
      readAt = System.nanoTime();
    }
  }
}
