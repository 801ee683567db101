package org.hotverbs.spark.cluster;

import static org.hotverbs.spark.cluster.Application.QUICK_JVM;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A job on the kernel's Soft-RoCE. The lab's kernel must have been fetched with {@code --prepare}.
 */
@Tag("long")
class LabIT {
  private static final Duration PATIENCE = Duration.ofMinutes(50);

  /** Packets between two queue pairs of one device would reach no interface, and so no capture. */
  private static final String ONE_DEVICE_EACH =
      """
      for n in 0 1; do
        mkdir -p /tmp/dev$n/infiniband && ln -s /dev/infiniband/uverbs$n /tmp/dev$n/infiniband/
      done
      exec "$@"
      """;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void allBlocksCrossAKernelDeviceAndAreEncryptedWhereSparkEncrypts(boolean encryption)
      throws IOException {
    Capture capture = new Capture();
    List<String> command =
        new ArrayList<>(
            List.of(
                "itests/lab/rxe-vm",
                "--timeout",
                "" + PATIENCE.toSeconds(),
                "bash",
                "-c",
                ONE_DEVICE_EACH,
                "bash",
                "env",
                "SPARK_LOCAL_IP=10.77.0.1"));
    List<String> submit =
        Application.command(
            "3.5",
            Application.TWO_EXECUTORS,
            Application.PLUGIN,
            Capture.settings(
                encryption,
                // With no software device, only rxe is left.
                "spark.executor.extraJavaOptions="
                    + QUICK_JVM
                    + " -Dhotverbs.fabric.fallback=false -Dhotverbs.dev=/tmp/dev{{EXECUTOR_ID}}",
                "spark.hotverbs.fallback=false",
                // Under emulation a JVM takes minutes to start.
                "spark.hotverbs.connectTimeout=5min",
                "spark.network.timeout=20min",
                "spark.executor.heartbeatInterval=2min",
                "spark.worker.timeout=1200"));
    submit.addAll(List.of("executors 2", "group 2000"));
    command.addAll(capture.around("udp port 4791", submit));

    try (Application spark = new Application(new Program(command, PATIENCE))) {
      spark.nextResult();

      assertEquals(Answers.group(2000), spark.nextResult());
      capture.assertShows(!encryption, spark.finish(), 2000);
    }
  }
}
