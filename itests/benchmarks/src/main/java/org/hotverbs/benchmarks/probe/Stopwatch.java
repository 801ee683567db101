package org.hotverbs.benchmarks.probe;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;

/** Times loads in short slices and in turn, so that noise and the compiler treat them alike. */
final class Stopwatch {
  private static final long WARMUP_NANOS = 1_500_000_000;
  private static final int WARMUP_COUNT = 2048;
  private static final long SLICE_NANOS = 25_000_000;
  private static final int SLICES = 15;

  private Stopwatch() {}

  /** Returns each load's median nanoseconds for one request. */
  static double[] time(Load... loads) {
    double[] estimates = new double[loads.length];
    Arrays.fill(estimates, Double.MAX_VALUE);
    for (long start = System.nanoTime(); System.nanoTime() - start < WARMUP_NANOS; ) {
      for (int i = 0; i < loads.length; i++) {
        estimates[i] = Math.min(estimates[i], slice(loads[i], WARMUP_COUNT));
      }
    }
    double[][] slices = new double[loads.length][SLICES];
    for (int round = 0; round < SLICES; round++) {
      for (int i = 0; i < loads.length; i++) {
        slices[i][round] = slice(loads[i], (int) (SLICE_NANOS / estimates[i]) + 1);
        estimates[i] = Math.min(estimates[i], slices[i][round]);
      }
    }
    return Stream.of(slices)
        .mapToDouble(times -> Arrays.stream(times).sorted().toArray()[SLICES / 2])
        .toArray();
  }

  private static double slice(Load load, int count) {
    long start = System.nanoTime();
    long done = load.run(count);
    return (double) (System.nanoTime() - start) / done;
  }

  /** Returns a load that runs two at once. */
  static Load together(Load one, Load other, ExecutorService thread) {
    return count -> {
      CompletableFuture<Long> second =
          CompletableFuture.supplyAsync(() -> other.run(count), thread);
      return one.run(count) + second.join();
    };
  }

  /** Returns a load that gives each of many one batch in turn. */
  static Load inTurn(List<? extends Load> loads) {
    Load[] all = loads.toArray(new Load[0]);
    return count -> {
      long done = 0;
      while (done < count) {
        for (Load load : all) {
          done += load.run(1);
        }
      }
      return done;
    };
  }
}
