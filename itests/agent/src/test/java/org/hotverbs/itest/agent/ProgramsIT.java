package org.hotverbs.itest.agent;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Published programs under the agent. Each operation checks its answer. */
class ProgramsIT {
  private static final int PORT = 7001;
  private static final String GRPC_ON_NIO =
      "-Dio.grpc.netty.shaded.io.netty.transport.noNative=true";

  @TempDir Path temporary;

  private Jvm start(String program, String... options) throws IOException {
    List<String> all = new ArrayList<>(List.of(options));
    if (!program.equals("Netty")) {
      all.addAll(
          List.of(
              Jvm.AGENT,
              "-Dhotverbs.agent.ports=7001-7002",
              "-Dhotverbs.agent.targets=127.0.0.1:7001-7002"));
    }
    return new Jvm(Jvm.java(temporary, Peer.class, program, all));
  }

  @ParameterizedTest
  @CsvSource({
    "H2,H2,5000",
    "Tomcat,Tomcat,1000",
    "ShadedGrpc,ShadedGrpc,1000",
    "Flight,Flight,50",
    "Netty,Socket,5000",
    "Socket,Netty,5000"
  })
  void itsConnectionsMoveAndItsAnswersStayRight(String serving, String calling, int operations)
      throws Exception {
    try (Jvm server = start(serving, GRPC_ON_NIO);
        Jvm client = start(calling, GRPC_ON_NIO)) {
      server.ask("serve", PORT);
      client.ask("connect", PORT);
      client.ask("connect", PORT);
      client.ask("start", 2);
      client.awaitMoved(PORT, 2);
      client.ask("more", operations);
      assertTrue(client.ask("stop", 0) > 0);
      assertEquals(2, client.ask("moved", PORT));
    }
  }

  @Test
  void aNativeTransportOnAListedPortIsNamedWithItsCure() throws Exception {
    try (Jvm server = start("ShadedGrpc")) {
      server.ask("serve", PORT);
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> server.printed().contains("port 7001 stays on TCP"));
      assertTrue(server.printed().contains(GRPC_ON_NIO), server.printed());
    }
  }

  @Test
  void kafkaReplicatesEachRecordOnceThroughSwaps() throws Exception {
    String two = "-Dkafka.brokers=2";
    try (Jvm leader = start("Kafka", two);
        Jvm follower = start("Kafka", two);
        Jvm client = start("Kafka", two)) {
      leader.ask("serve", PORT);
      follower.ask("serve", PORT + 1);
      client.ask("connect", PORT);
      client.ask("start", 1);
      client.awaitMoved(PORT, 2);
      follower.awaitMoved(PORT, 1);
      for (Jvm each : List.of(leader, follower, client)) {
        each.attach("swap", "soft0", "soft");
        client.ask("more", 200);
      }
      assertTrue(client.ask("stop", 0) > 0);
      String seen = leader.attach("-c", "channels; metrics");
      assertTrue(
          Pattern.compile("hotverbs_channel_sent_bytes_total\\{wire=\"shm\"} [1-9]")
              .matcher(seen)
              .find(),
          seen);
      assertTrue(seen.contains("hotverbs_channel_failovers_total 0"), seen);
    }
  }

  @Test
  @Tag("long")
  void flinkShufflesBetweenTwoTaskManagers() throws Exception {
    try (Jvm flink =
        start("Flink", "-Dorg.apache.flink.shaded.netty4.io.netty.transport.noNative=true")) {
      flink.ask("connect", PORT);
      flink.ask("start", 1);
      flink.awaitMoved(PORT, 2);
      flink.ask("more", 1);
    }
  }
}
