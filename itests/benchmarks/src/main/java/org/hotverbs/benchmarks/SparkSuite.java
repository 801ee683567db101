package org.hotverbs.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Takes one round of the samples that {@link SparkRows} compares, on clusters of two executors of
 * Spark 4. The jobs are those of {@code itests/spark}.
 */
final class SparkSuite {
  static final List<Integer> BLOCK_KIB = List.of(4, 64, 1024, 65_536);

  /** A gibibyte of records. */
  private static final String GROUP_BY = "group 1073741";

  private static final Duration LONGEST_LIFE = Duration.ofMinutes(10);

  private final Path checkout;
  private final Samples.Recorder samples;

  SparkSuite(Path checkout, Samples.Recorder samples) {
    this.checkout = checkout;
    this.samples = samples;
  }

  void run() throws IOException {
    fetches();
    job("hotverbs", true);
    job("stock", false);
  }

  private void fetches() throws IOException {
    try (Child driver = start(true, "spark.shuffle.compress=false")) {
      for (int kib : BLOCK_KIB) {
        String result = ask(driver, "fetch " + kib * 1024);
        int column = 0;
        for (String figure : List.of("hotverbs.rate", "hotverbs.cpu", "stock.rate", "stock.cpu")) {
          samples.record(
              "spark." + figure + "." + kib,
              Child.number(result, "^result (?:\\S+ ){" + column++ + "}(\\S+)"));
        }
      }
      driver.endInput();
      driver.finish();
    }
  }

  /** The first job pays for starting and compiling Hotverbs, and the second does not. */
  private void job(String subject, boolean plugin) throws IOException {
    try (Child driver = start(plugin)) {
      for (String run : List.of("first", "second")) {
        samples.record(
            "spark." + subject + "." + run, Child.number(ask(driver, GROUP_BY), " in (\\S+) s$"));
      }
      driver.endInput();
      samples.record(
          "spark." + subject + ".wait",
          Child.number(driver.finish(), "fetchWaitMillis=(\\d+)") / 1000);
    }
  }

  private Child start(boolean plugin, String... settings) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                checkout + "/itests/spark/spark-class",
                "4",
                "org.apache.spark.deploy.SparkSubmit",
                "--master=local-cluster[2,1,4096]",
                "--executor-memory=4g",
                "--class=org.hotverbs.spark.jobs.Jobs"));
    List<String> all = new ArrayList<>(List.of(settings));
    all.addAll(List.of("spark.ui.enabled=false", "spark.shuffle.readHostLocalDisk=false"));
    if (plugin) {
      command.add("--jars=" + checkout + "/integrations/spark/target/hotverbs-spark.jar");
      all.add("spark.plugins=org.hotverbs.spark.HotverbsPlugin");
      all.add("spark.hotverbs.fallback=false");
    }
    all.stream().flatMap(setting -> Stream.of("--conf", setting)).forEach(command::add);
    command.add(checkout + "/itests/spark/target/jobs.jar");
    Child driver =
        new Child(Map.of("JDK25_HOME", System.getProperty("java.home")), command, LONGEST_LIFE);
    ask(driver, "executors 2");
    return driver;
  }

  private static String ask(Child driver, String job) throws IOException {
    driver.type(job);
    String output;
    do {
      output = driver.readUntil(" s");
    } while (!output.contains("result "));
    return output.substring(output.lastIndexOf("result "));
  }
}
