package org.hotverbs.channel.internal.session;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.hotverbs.channel.ChannelTotals;

/** The counts of all channels of the process. */
public final class Totals {
  public static final LongAdder OPEN = new LongAdder();
  public static final LongAdder FAILOVERS = new LongAdder();
  public static final LongAdder FAILURES = new LongAdder();
  public static final LongAdder CONNECT_FAILURES = new LongAdder();
  public static final LongAdder FALLBACKS = new LongAdder();

  private static final AtomicLong IDS = new AtomicLong();

  private Totals() {}

  public static long nextId() {
    return IDS.incrementAndGet();
  }

  public static ChannelTotals read() {
    return new ChannelTotals(OPEN.sum(), FAILOVERS.sum(), FAILURES.sum());
  }

  public static long connectFailures() {
    return CONNECT_FAILURES.sum();
  }

  public static long fallbacks() {
    return FALLBACKS.sum();
  }
}
