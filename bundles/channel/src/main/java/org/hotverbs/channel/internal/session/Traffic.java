package org.hotverbs.channel.internal.session;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.hotverbs.channel.WireTraffic;
import org.hotverbs.channel.internal.link.TcpLink;

/**
 * Adds one connection's bytes to the process's totals for each wire. That happens when it moves,
 * ends or is looked at, so that a message pays nothing. Used under the connection's lock.
 */
public final class Traffic {
  private static final class Sums {
    final LongAdder sent = new LongAdder();
    final LongAdder received = new LongAdder();
  }

  private static final Map<String, Sums> TOTALS = new ConcurrentHashMap<>();

  private String wire = TcpLink.NAME;
  private long sent;
  private long received;

  public static List<WireTraffic> totals() {
    return new TreeMap<>(TOTALS)
        .entrySet().stream()
            .map(
                it ->
                    new WireTraffic(
                        it.getKey(), it.getValue().sent.sum(), it.getValue().received.sum()))
            .toList();
  }

  public void setWire(String name) {
    wire = name;
  }

  /** Takes the connection's own counts. What is new in them went over the present wire. */
  public void settle(long sentBytes, long receivedBytes) {
    Sums sums = TOTALS.computeIfAbsent(wire, unused -> new Sums());
    sums.sent.add(sentBytes - sent);
    sums.received.add(receivedBytes - received);
    sent = sentBytes;
    received = receivedBytes;
  }
}
