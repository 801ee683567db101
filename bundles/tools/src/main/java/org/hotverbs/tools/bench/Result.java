package org.hotverbs.tools.bench;

/** What a run measured. */
public record Result(
    int iterations, double medianMicros, double p99Micros, double messagesPerSecond) {
  public double megabytesPerSecond(int size) {
    return messagesPerSecond * size / (1 << 20);
  }
}
