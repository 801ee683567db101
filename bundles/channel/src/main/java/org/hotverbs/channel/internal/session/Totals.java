package org.hotverbs.channel.internal.session;

import java.util.concurrent.atomic.LongAdder;
import org.hotverbs.channel.ChannelTotals;

/** The counts of all channels of the process. */
public final class Totals {
  static final LongAdder OPEN = new LongAdder();
  static final LongAdder FAILOVERS = new LongAdder();
  static final LongAdder FAILURES = new LongAdder();
  static final LongAdder CONNECT_FAILURES = new LongAdder();
  static final LongAdder FALLBACKS = new LongAdder();

  private Totals() {}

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
