package org.hotverbs.tools.soak;

import org.jspecify.annotations.Nullable;

/**
 * What a soak found.
 *
 * @param pauses in microseconds; null if there was no swap
 * @param recovery null unless swaps were far enough apart to measure it
 * @param longestGapMicros the longest time for which the traffic thread saw no completion
 * @param error what cut the run short, if anything did
 */
public record SoakReport(
    String device,
    String driver,
    long completed,
    long lost,
    long duplicated,
    long reordered,
    long corrupt,
    long swaps,
    @Nullable Pauses pauses,
    @Nullable Recovery recovery,
    long longestGapMicros,
    @Nullable String error) {
  /** How long the gates stayed closed. */
  public record Pauses(long p50, long p99, long max) {}

  /**
   * What swaps did to the rate of requests.
   *
   * @param medianMillis from a hand-over until 90% of the rate before the swap was back
   * @param percentWhileLoading the median rate while the new driver was loaded and warmed up
   */
  public record Recovery(long medianMillis, long maxMillis, long percentWhileLoading) {}

  public boolean passed() {
    return lost + duplicated + reordered + corrupt == 0 && error == null;
  }
}
