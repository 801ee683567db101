package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** UDP is dropped under load while TCP goes on, in a network namespace of the test's own. */
@Tag("slow")
class StallIT {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final String CAUSE = "RDMA packets do not cross";

  @TempDir Path folder;
  private Processes processes;
  private List<String> inside;

  @AfterEach
  void stop() throws InterruptedException {
    if (processes != null) {
      processes.stop();
    }
  }

  private Program.Running startInside(List<String> command) throws Exception {
    return processes.start(Stream.concat(inside.stream(), command.stream()).toList());
  }

  private JsonObject firstChannel(Program.Running jvm) throws Exception {
    return Processes.array(processes.attach(jvm, "channels", "--json")).get(0).getAsJsonObject();
  }

  @Test
  void everyViewNamesThePeerAndTheCause() throws Exception {
    Tier.requirePrograms("stall", "unshare", "nsenter", "ip", "promtool");
    processes = new Processes(folder);
    Program.Running namespace =
        processes.start(
            List.of("unshare", "-rn", "sh", "-c", "ip link set lo up && echo up && exec cat"));
    namespace.expect("(up)");
    inside =
        List.of("nsenter", "-t", Processes.pid(namespace), "-U", "-n", "--preserve-credentials");
    List<String> options = List.of("-Dhotverbs.shm=false");
    Program.Running server = startInside(NettyEcho.command(UdpEcho.class, options));
    String port = server.expect("port (\\d+)\\.");
    Program.Running load = startInside(NettyEcho.command(UdpEcho.class, options, port));
    load.expect("(connected)");
    JsonObject healthy = firstChannel(server);
    assertEquals("udp", healthy.get("wire").getAsString());
    assertTrue(healthy.get("stall").isJsonNull());
    String peer = healthy.get("peer").getAsString();

    // The rule for local addresses comes first, and must make way.
    String drop =
        "ip rule add pref 2 lookup local && ip rule del pref 0 && ip rule add pref 1 ipproto udp blackhole";
    startInside(List.of("sh", "-c", drop)).finish().succeeded();
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              String channels = processes.attach(server, "channels").out();
              assertTrue(
                  channels.matches("(?s).*" + peer + " has stalled[^\n]*" + CAUSE + ".*"),
                  channels);
            });
    Program seen = processes.attach(server, "-c", "metrics; doctor --seconds 0");
    assertEquals(1, seen.status());
    assertTrue(
        seen.out().matches("(?s).*error: [^\n]*127.0.0.1:[^\n]*" + CAUSE + ".*"), seen::toString);
    assertAlertFires(seen.out());
    assertTrue(
        Files.readString(server.err()).contains("127.0.0.1:"), Files.readString(server.err()));

    Program way =
        startInside(
                List.of(
                    "env",
                    "JAVA_OPTS=" + options.get(0),
                    Processes.HOTVERBS,
                    "doctor",
                    "127.0.0.1:" + port))
            .finish();
    assertTrue(way.out().matches("(?s).*ok +secret.*route .*(tcp|TCP).*"), way::toString);
  }

  /** Gives the distribution's rules the sample that the process has just shown. */
  private void assertAlertFires(String page) throws Exception {
    String series = "hotverbs_channels_stalled{cause=\"packets_lost\"}";
    String value =
        page.lines()
            .filter(line -> line.startsWith(series))
            .findFirst()
            .orElseThrow()
            .substring(series.length());
    Files.writeString(
        folder.resolve("test.yml"),
        """
        rule_files: ['%s']
        tests:
          - interval: 1m
            input_series: [{series: '%s', values: '%s'}]
            promql_expr_test:
              - expr: count(ALERTS{alertname="RdmaChannelsStalled", alertstate="firing"})
                eval_time: 1m
                exp_samples: [{labels: '{}', value: 1}]
        """
            .formatted(Checkout.DISTRIBUTION.resolve("share/alerts.yml"), series, value.strip()));
    processes.start(List.of("promtool", "test", "rules", "test.yml")).finish().succeeded();
  }
}
