package org.hotverbs.spark.cluster;

import java.util.Comparator;
import java.util.stream.LongStream;
import org.hotverbs.spark.jobs.Records;

/** What the jobs must give, computed without Spark. */
final class Answers {
  private Answers() {}

  static long group(int records) {
    return LongStream.range(0, records)
        .map(i -> Records.weight(i / 8 % Records.KEYS, Records.value(i)))
        .sum();
  }

  static long sort(int records) {
    return LongStream.range(0, records)
        .boxed()
        .sorted(Comparator.comparingLong(Records::sortKey))
        .toList()
        .hashCode();
  }

  static long join(int rows) {
    return LongStream.range(0, rows).map(id -> id * ((id % 10 < 8 ? 0 : id % 1000) + 1)).sum();
  }
}
