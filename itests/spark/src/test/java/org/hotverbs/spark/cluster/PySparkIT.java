package org.hotverbs.spark.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A Python job, through the {@code spark-submit} of conda-forge's PySpark. */
@Tag("long")
class PySparkIT {
  @Test
  void itsShuffleIsCarriedToo() {
    String environment = System.getProperty("pyspark.environment");
    assertNotNull(environment, "set -Dpyspark.environment to a conda environment that has pyspark");
    List<String> command =
        new ArrayList<>(
            List.of(
                "env",
                "PATH=" + environment + "/bin:" + System.getenv("PATH"),
                "SPARK_SCALA_VERSION=2.13",
                "SPARK_LOCAL_IP=127.0.0.1",
                "SPARK_LOCAL_HOSTNAME=127.0.0.1",
                environment + "/bin/spark-submit"));
    command.addAll(Application.options(Application.TWO_EXECUTORS, Application.PLUGIN));
    command.add("itests/spark/src/test/python/group.py");

    try (Application spark = new Application(new Program(command))) {
      assertEquals(8000 * 1000, spark.nextResult());

      spark.program.succeed();
      MatchResult summary = spark.program.awaitMatch(Application.SUMMARY, 0);
      assertTrue(Long.parseLong(summary.group(1)) > 0, summary.group());
      assertEquals("0", summary.group(2));
    }
  }
}
