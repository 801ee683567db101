package org.hotverbs.spark.cluster;

import static java.util.stream.Collectors.joining;
import static org.hotverbs.spark.cluster.Application.QUICK_JVM;
import static org.hotverbs.spark.cluster.Application.TWO_EXECUTORS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clusters of two executor processes, between which the blocks take shared memory. */
class OneHostIT {
  private static final String HOTVERBS = "runtime/target/hotverbs/bin/hotverbs";
  private static final int RECORDS = 16_000;

  /** The larger blocks go to disk. */
  @Test
  void spark35GetsAllItsBlocksOverHotverbs() {
    try (Application spark =
        Application.start(
            "3.5", TWO_EXECUTORS, "spark.network.maxRemoteBlockSizeFetchToMem=512k")) {
      spark.assertThreeJobsGiveTheRightAnswers();

      spark.finish().assertAllCarried();
    }
  }

  @Test
  void spark4DoesSoAlsoThroughSwapsAndTheLossOfADevice() {
    String twoDevices = " -Dhotverbs.software.devices=soft0=127.0.0.1:0,soft1=127.0.0.1:0";
    try (Application spark =
        Application.start(
            "4", TWO_EXECUTORS, "spark.executor.extraJavaOptions=" + QUICK_JVM + twoDevices)) {
      spark.assertThreeJobsGiveTheRightAnswers();
      List<String> pids = spark.executors().stream().map(it -> "" + it.pid()).toList();
      assertEquals(2, pids.size());
      spark.run("repeat " + RECORDS);

      String swaps =
          Program.run(
              HOTVERBS, "attach", "--pid", String.join(",", pids), "swap", "soft0", softDriver());
      Program.run(HOTVERBS, "attach", "--pid", pids.get(0), "remove", "soft0");

      assertEquals(Answers.group(RECORDS), spark.run("stop"));
      assertEquals(2, swaps.lines().filter(line -> line.contains("paused")).count(), swaps);
      String channels = Program.run(HOTVERBS, "attach", "--pid", pids.get(0), "channels", "--json");
      assertTrue(channels.contains("\"soft1\""), channels);
      spark.finish().assertAllCarried();
    }
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"3.5", "4"})
  void stockSparkGivesTheSameAnswers(String version) {
    try (Application spark =
        new Application(new Program(Application.command(version, TWO_EXECUTORS, List.of())))) {
      spark.assertThreeJobsGiveTheRightAnswers();
    }
  }

  @Tag("long")
  @Test
  void theOutputOfAKilledExecutorIsComputedAgain() {
    try (Application spark =
        Application.start("4", TWO_EXECUTORS, "spark.shuffle.io.retryWait=1s")) {
      spark.run("executors 2");
      spark.run("repeat " + RECORDS);

      spark.executors().get(0).destroyForcibly();

      spark.program.awaitMatch("Lost executor", 0);
      assertEquals(Answers.group(RECORDS), spark.run("stop"));
      assertTrue(spark.finish().hotverbsBytes() > 0);
    }
  }

  /** Spark gives an executor up at its timeout, so the pause ends a little before that. */
  @Tag("long")
  @Test
  void aPauseOfNearlySparksTimeoutIsSurvivedWithNoFallback() throws InterruptedException {
    try (Application spark =
        Application.start(
            "4",
            TWO_EXECUTORS,
            "spark.hotverbs.fallback=false",
            "spark.network.timeout=40s",
            "spark.network.timeoutInterval=1s",
            "spark.executor.heartbeatInterval=1s")) {
      spark.run("executors 2");
      spark.run("repeat " + RECORDS);
      String pid = "" + spark.executors().get(0).pid();

      Program.run("kill", "-STOP", pid);
      Thread.sleep(Duration.ofSeconds(35).toMillis()); // The pause itself.
      Program.run("kill", "-CONT", pid);

      assertEquals(Answers.group(RECORDS), spark.run("stop"));
      spark.finish().assertAllCarried();
    }
  }

  @Tag("long")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void blocksOnTcpAreEncryptedWhereSparkEncrypts(boolean encryption) throws IOException {
    Capture capture = new Capture();
    List<String> command =
        Application.command(
            "3.5",
            TWO_EXECUTORS,
            Application.PLUGIN,
            Capture.settings(
                encryption,
                "spark.hotverbs.udp=true",
                "spark.executor.extraJavaOptions=" + QUICK_JVM + " -Dhotverbs.upgrade=never"));
    try (Application spark = new Application(new Program(capture.around("tcp", command)))) {
      spark.run("executors 2");

      assertEquals(Answers.group(2000), spark.run("group 2000"));

      capture.assertShows(!encryption, spark.finish(), 2000);
    }
  }

  @Tag("long")
  @Test
  void whereHotverbsCannotStartThereIsOneWarningAndTheJobRunsOnTcp() {
    try (Application spark =
        Application.start(
            "3.5",
            TWO_EXECUTORS,
            "spark.executor.extraJavaOptions=" + QUICK_JVM + " -Djna.nounpack=true")) {
      spark.run("executors 2");

      assertEquals(Answers.group(RECORDS), spark.run("group " + RECORDS));

      spark.finish().assertNoneCarried();
      assertEquals(1, spark.program.matches("WARN .*stands down.*jna").size());
    }
  }

  private static String softDriver() {
    return Stream.of(
            Program.CHECKOUT.resolve("runtime/target/hotverbs/bundles").toFile().listFiles())
        .map(File::getPath)
        .filter(path -> path.contains("hotverbs-driver-soft"))
        .collect(joining());
  }
}
