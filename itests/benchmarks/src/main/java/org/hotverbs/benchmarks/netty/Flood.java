package org.hotverbs.benchmarks.netty;

/** Gives the megabytes a second that come back, with 1 MiB on its way in writes of 64 KiB. */
final class Flood extends EchoClient {
  private static final int SIZE = 64 << 10;

  private long bytes;
  private long elapsed;

  Flood(boolean young) {
    super(SIZE, 16, young);
  }

  @Override
  void sample(long nanos) {
    bytes += SIZE;
    elapsed += nanos;
  }

  @Override
  double takeResult() {
    double rate = bytes * 1e9 / elapsed / (1 << 20);
    bytes = 0;
    elapsed = 0;
    return rate;
  }
}
