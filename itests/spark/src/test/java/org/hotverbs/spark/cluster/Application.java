package org.hotverbs.spark.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;

/** A Spark driver that runs the jobs which a test types. */
final class Application implements AutoCloseable {
  /** The plug-in's summary line, and what Spark itself has counted. */
  record Totals(long hotverbsBytes, long fallbackBytes, long remoteBytesRead, long failedTasks) {
    void assertAllCarried() {
      assertTrue(remoteBytesRead > 0, this::toString);
      assertEquals(new Totals(remoteBytesRead, 0, remoteBytesRead, 0), this);
    }

    void assertNoneCarried() {
      assertTrue(remoteBytesRead > 0, this::toString);
      assertEquals(new Totals(0, remoteBytesRead, remoteBytesRead, 0), this);
    }
  }

  static final String TWO_EXECUTORS = "local-cluster[2,1,1024]";
  static final String SPARK_CLASS = "itests/spark/spark-class";
  static final String QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
  static final String SUMMARY = "INFO .*hotverbsBytes=(\\d+) fallbackBytes=(\\d+)";
  static final List<String> PLUGIN =
      List.of(
          "--jars",
          "integrations/spark/target/hotverbs-spark.jar",
          "--conf",
          "spark.plugins=org.hotverbs.spark.HotverbsPlugin");

  final Program program;
  private int results;

  Application(Program program) {
    this.program = program;
  }

  /** Starts one with the plug-in. Later settings win over earlier ones. */
  static Application start(String version, String master, String... settings) {
    return new Application(new Program(command(version, master, PLUGIN, settings)));
  }

  static List<String> command(
      String version, String master, List<String> plugin, String... settings) {
    List<String> command =
        new ArrayList<>(List.of(SPARK_CLASS, version, "org.apache.spark.deploy.SparkSubmit"));
    command.addAll(options(master, plugin, settings));
    command.addAll(
        List.of("--class", "org.hotverbs.spark.jobs.Jobs", "itests/spark/target/jobs.jar"));
    return command;
  }

  static List<String> options(String master, List<String> plugin, String... settings) {
    List<String> all =
        new ArrayList<>(
            List.of(
                "spark.ui.enabled=false",
                // Else executors of one host would read each other's files.
                "spark.shuffle.readHostLocalDisk=false",
                "spark.sql.warehouse.dir=itests/spark/target/warehouse",
                "spark.driver.extraJavaOptions=" + QUICK_JVM,
                "spark.executor.extraJavaOptions=" + QUICK_JVM));
    all.addAll(List.of(settings));
    List<String> options = new ArrayList<>(List.of("--master", master));
    options.addAll(plugin);
    all.forEach(setting -> options.addAll(List.of("--conf", setting)));
    return options;
  }

  /** Types a line, and returns the next result. */
  long run(String line) {
    program.type(line);
    return nextResult();
  }

  long nextResult() {
    return Long.parseLong(program.awaitMatch("^result (\\S+) ", results++).group(1));
  }

  void assertThreeJobsGiveTheRightAnswers() {
    run("executors 2");
    assertEquals(Answers.group(16_000), run("group 16000"));
    assertEquals(Answers.sort(50_000), run("sort 50000"));
    assertEquals(Answers.join(200_000), run("join 200000"));
  }

  /** Returns the executors of a local cluster. */
  List<ProcessHandle> executors() {
    return program
        .handle()
        .children()
        .filter(child -> child.info().command().orElse("").endsWith("/java"))
        .toList();
  }

  Totals finish() {
    program.succeed();
    assertEquals(1, program.matches(SUMMARY).size(), program::toString);
    MatchResult ours = program.awaitMatch(SUMMARY, 0);
    MatchResult sparks = program.awaitMatch("^remoteBytesRead=(\\d+) failedTasks=(\\d+)", 0);
    return new Totals(
        Long.parseLong(ours.group(1)),
        Long.parseLong(ours.group(2)),
        Long.parseLong(sparks.group(1)),
        Long.parseLong(sparks.group(2)));
  }

  @Override
  public void close() {
    program.close();
  }
}
