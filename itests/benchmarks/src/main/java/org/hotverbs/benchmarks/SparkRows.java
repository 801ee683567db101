package org.hotverbs.benchmarks;

import static org.hotverbs.benchmarks.Row.NONE;
import static org.hotverbs.benchmarks.Row.atLeast;
import static org.hotverbs.benchmarks.Row.atMost;

import java.util.ArrayList;
import java.util.List;
import org.hotverbs.benchmarks.Row.Comparison;
import org.hotverbs.benchmarks.Row.Target;

/** The rows and targets of the suite {@code spark}. */
final class SparkRows {
  private SparkRows() {}

  static List<Row> all() {
    List<Row> rows = new ArrayList<>();
    for (int kib : SparkSuite.BLOCK_KIB) {
      String blocks = "Spark, blocks of " + (kib < 1024 ? kib + " KiB" : kib / 1024 + " MiB");
      rows.add(row(blocks, "MB/s", "rate." + kib, atLeast(1)));
      rows.add(row(blocks + ", CPU for a KiB", "ns", "cpu." + kib, NONE));
    }
    rows.add(row("Spark, a cluster's first group-by of 1 GiB", "s", "first", atMost(1.05)));
    rows.add(row("Spark, its second", "s", "second", atMost(1)));
    rows.add(row("Spark, the tasks' wait for fetches in both", "s", "wait", NONE));
    return rows;
  }

  private static Row row(String title, String unit, String figure, Target target) {
    return new Row(
        title + ", against Spark's own client",
        unit,
        "spark.hotverbs." + figure,
        "spark.stock." + figure,
        Comparison.RATIO,
        target);
  }
}
