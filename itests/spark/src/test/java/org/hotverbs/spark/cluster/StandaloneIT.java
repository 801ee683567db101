package org.hotverbs.spark.cluster;

import static org.hotverbs.spark.cluster.Application.QUICK_JVM;
import static org.hotverbs.spark.cluster.Application.SPARK_CLASS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * A standalone cluster whose two workers have network namespaces of their own, and no NIC. A bridge
 * in the test's namespace joins them to the master and the driver.
 */
@Tag("long")
class StandaloneIT {
  private static final String MASTER_HOST = "10.15.0.1";
  private static final String MASTER = "spark://" + MASTER_HOST + ":7077";
  private static final String WITHOUT_RDMA = "spark.hotverbs.udp=true";
  private static final int RECORDS = 16_000;
  private static final List<Program> DAEMONS = new ArrayList<>();

  @BeforeAll
  static void startCluster() {
    shell("ip link add cluster type bridge && ip address add " + MASTER_HOST + "/24 dev cluster");
    shell("ip link set cluster up");
    Program master =
        daemon("env SPARK_LOCAL_IP=" + MASTER_HOST, "master.Master --host " + MASTER_HOST);
    master.awaitMatch("ALIVE", 0);
    for (int i = 2; i <= 3; i++) {
      Program namespace =
          new Program(List.of("unshare", "--net", "sh", "-c", "echo made && exec cat"));
      DAEMONS.add(namespace);
      namespace.awaitMatch("made", 0);
      long pid = namespace.handle().pid();
      String inside = "nsenter --net --target " + pid + " ";
      shell("ip link add worker" + i + " type veth peer name eth0 netns " + pid);
      shell("ip link set worker" + i + " master cluster up");
      shell(inside + "ip address add 10.15.0." + i + "/24 dev eth0");
      shell(inside + "sh -c 'ip link set lo up && ip link set eth0 up'");
      daemon(
          inside + "env SPARK_LOCAL_IP=10.15.0." + i,
          "worker.Worker --cores 1 --memory 1g --work-dir itests/spark/target/worker"
              + i
              + " "
              + MASTER);
    }
    master.awaitMatch("Registering worker", 1);
  }

  @AfterAll
  static void stopCluster() {
    DAEMONS.forEach(Program::close);
    shell("ip link delete cluster");
  }

  @Test
  void allBlocksCrossAChannelOnTcpIfThatIsAllowed() {
    try (Application spark = start(WITHOUT_RDMA)) {
      spark.assertThreeJobsGiveTheRightAnswers();

      spark.finish().assertAllCarried();
    }
  }

  @Test
  void byDefaultHostsWithNoNicStayOnTcp() {
    try (Application spark = start()) {
      spark.run("executors 2");

      assertEquals(Answers.group(RECORDS), spark.run("group " + RECORDS));

      spark.finish().assertNoneCarried();
    }
  }

  @Test
  void theShuffleServiceServesTheBlocksOfExecutorsThatWereReleased() {
    try (Application spark =
        start(
            WITHOUT_RDMA,
            "spark.shuffle.service.enabled=true",
            "spark.dynamicAllocation.enabled=true",
            "spark.dynamicAllocation.initialExecutors=2",
            "spark.dynamicAllocation.executorIdleTimeout=20s")) {
      spark.run("executors 2");

      assertEquals(Answers.group(RECORDS), spark.run("regroup " + RECORDS));

      Application.Totals totals = spark.finish();
      assertEquals(0, totals.failedTasks());
      assertTrue(totals.hotverbsBytes() > 0 && totals.fallbackBytes() > 0, totals::toString);
      assertEquals(totals.remoteBytesRead(), totals.hotverbsBytes() + totals.fallbackBytes());
      assertEquals(1, spark.program.matches("Submitting ShuffleMapStage").size());
    }
  }

  private static Application start(String... settings) {
    Stream<String> submit = Application.command("4", MASTER, Application.PLUGIN, settings).stream();
    return new Application(
        new Program(
            Stream.concat(Stream.of("env", "SPARK_LOCAL_IP=" + MASTER_HOST), submit).toList()));
  }

  private static Program daemon(String prefix, String classAndArguments) {
    List<String> command = new ArrayList<>(List.of(prefix.split(" ", -1)));
    command.add("SPARK_DAEMON_JAVA_OPTS=" + QUICK_JVM);
    command.add("SPARK_WORKER_OPTS=-Dspark.shuffle.service.enabled=true");
    command.addAll(List.of(SPARK_CLASS, "4"));
    command.addAll(List.of(("org.apache.spark.deploy." + classAndArguments).split(" ", -1)));
    Program daemon = new Program(command);
    DAEMONS.add(daemon);
    return daemon;
  }

  private static void shell(String line) {
    Program.run("sh", "-c", line);
  }
}
