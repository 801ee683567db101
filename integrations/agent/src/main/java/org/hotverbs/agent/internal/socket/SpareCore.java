package org.hotverbs.agent.internal.socket;

import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Whether the host has a core to poll on. Polling hides idle time, so it rests for one slot in each
 * period, in which that is measured. All processes share the clock, and so rest together.
 */
final class SpareCore {
  static final SpareCore OF_HOST = new SpareCore(SpareCore::readIdleNanos);

  private static final long SLOT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final int SLOTS_PER_PERIOD = 20;
  private static final double ENOUGH_OF_A_CORE = 0.6;
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);
  private static final Pattern IDLE_TICKS = Pattern.compile("cpu +\\d+ \\d+ \\d+ (\\d{1,18}) ");

  private final LongSupplier idleNanos;
  private volatile long slot = Long.MIN_VALUE;
  private volatile long spareUntilSlot = Long.MIN_VALUE;

  // Guarded by the monitor.
  private long restBegan;
  private long idleBefore;

  SpareCore(LongSupplier idleNanos) {
    this.idleNanos = idleNanos;
  }

  boolean exists(long now) {
    long current = Math.floorDiv(now, SLOT_NANOS);
    if (current > slot) {
      enter(current, now);
    }
    return current < spareUntilSlot;
  }

  private synchronized void enter(long next, long now) {
    long last = slot;
    if (next <= last) {
      return;
    }
    slot = next;
    int place = Math.floorMod(next, SLOTS_PER_PERIOD);
    if (place == 0) {
      restBegan = now;
      idleBefore = idleNanos.getAsLong();
    } else if (place == 1
        && last == next - 1
        && now - restBegan > SLOT_NANOS / 2
        && idleNanos.getAsLong() - idleBefore >= ENOUGH_OF_A_CORE * (double) (now - restBegan)) {
      spareUntilSlot = last + SLOTS_PER_PERIOD;
    }
  }

  /** A host that does not tell never seems idle. Unlike a channel, a reader ignores interrupts. */
  static long readIdleNanos() {
    try (BufferedReader stat =
        new BufferedReader(new FileReader("/proc/stat", StandardCharsets.US_ASCII))) {
      Matcher ticks = IDLE_TICKS.matcher(String.valueOf(stat.readLine()));
      return ticks.lookingAt() ? Long.parseLong(ticks.group(1)) * TICK_NANOS : 0;
    } catch (IOException hidden) {
      return 0;
    }
  }
}
