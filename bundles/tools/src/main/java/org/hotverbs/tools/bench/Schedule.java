package org.hotverbs.tools.bench;

import java.io.IOException;
import java.time.Duration;

/** A warm-up and then a measurement, which ends after a count of requests or after a time. */
public final class Schedule {
  private static final long WARMUP_ROUND_NANOS = 20_000_000;

  /** The traffic under test. */
  interface Round {
    /** Makes so many requests, and returns the nanoseconds until the last had ended. */
    long play(int requests) throws IOException, InterruptedException;
  }

  private final Warmup warmup;
  private final int mostRequests;
  private final long durationNanos;

  private Schedule(Warmup warmup, int mostRequests, long durationNanos) {
    this.warmup = warmup;
    this.mostRequests = mostRequests;
    this.durationNanos = durationNanos;
  }

  public static Schedule counted(Warmup warmup, int requests) {
    return new Schedule(warmup, requests, 0);
  }

  public static Schedule timed(Warmup warmup, Duration duration) {
    return new Schedule(warmup, Integer.MAX_VALUE, duration.toNanos());
  }

  /**
   * Runs the traffic.
   *
   * @param times where the rounds record their requests
   * @param legs the messages in one recorded time: 2 for a round trip that is reported by halves
   */
  Result run(Round round, Timings times, int legs) throws IOException, InterruptedException {
    int size = 1;
    // Many short rounds, so that the compiler has also seen a round begin and end.
    while (!warmup.isOver()) {
      if (round.play(size) < WARMUP_ROUND_NANOS) {
        size *= 2;
      }
    }
    times.reset();
    int requests = 0;
    long nanos = 0;
    long next = durationNanos == 0 ? mostRequests : size;
    while (next > 0) {
      nanos += round.play((int) next);
      requests += (int) next;
      // Each round ends by draining the pipeline, so they grow; but no more than fourfold, since
      // the rate so far may not last.
      long fitting = (long) ((double) (durationNanos - nanos) * requests / nanos);
      next = Math.min(Math.min(4 * next, fitting), mostRequests - requests);
    }
    return new Result(
        requests,
        times.microsAt(50) / legs,
        times.microsAt(99) / legs,
        1e9 * requests * legs / nanos);
  }
}
