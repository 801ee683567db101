package org.hotverbs.tools.soak;

import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The count of completed requests at each of the latest ticks, from which a swap's effect on the
 * rate is read. One thread records, and any may ask.
 */
final class RateHistory {
  static final long TICK_NANOS = 5_000_000;

  /** The rate before a swap is taken over so long, and its return is looked for as long. */
  static final long SPAN_NANOS = 2_000_000_000;

  private static final int TICKS = 1 << 13;
  private static final int SPAN_TICKS = (int) (SPAN_NANOS / TICK_NANOS);

  // A tick counts as recovered only if the rate also holds over so many, from it on.
  private static final int HOLDING_TICKS = 20;

  private static final double RECOVERED = 0.9;

  /**
   * What one swap did to the rate.
   *
   * @param percentWhileLoading the rate from the command to the hand-over, against that before
   * @param recoveryMillis from the hand-over until 90% of that rate was back; at most the span
   */
  record Dip(long percentWhileLoading, long recoveryMillis) {}

  private final long origin;
  private final AtomicLongArray totals = new AtomicLongArray(TICKS);
  private long lastTick;
  private long lastTotal;

  RateHistory(long origin) {
    this.origin = origin;
  }

  void record(long now, long total) {
    for (long tick = tickOf(now); lastTick < tick; ) {
      totals.set(slot(++lastTick), lastTotal);
    }
    lastTotal = total;
  }

  /** Needs a span of history before {@code began}, and one after {@code handedOver}. */
  Dip dip(long began, long handedOver) {
    long first = tickOf(began);
    long handOver = tickOf(handedOver);
    double usual = rate(first - SPAN_TICKS, first);
    long tick = handOver;
    while (tick < handOver + SPAN_TICKS - HOLDING_TICKS
        && Math.min(rate(tick, tick + 1), rate(tick, tick + HOLDING_TICKS)) < RECOVERED * usual) {
      tick++;
    }
    return new Dip(
        Math.round(100 * rate(first, handOver + 1) / usual),
        (tick - handOver) * TICK_NANOS / 1_000_000);
  }

  private double rate(long from, long to) {
    return (double) (totals.get(slot(to)) - totals.get(slot(from))) / (to - from);
  }

  private long tickOf(long time) {
    return (time - origin) / TICK_NANOS;
  }

  private static int slot(long tick) {
    return (int) tick & (TICKS - 1);
  }
}
