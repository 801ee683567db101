package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.hotverbs.kernel.Program;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/**
 * The distribution's commands on the kernel's devices. Felix starts slowly here, so they share one.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class CommandsInGuest {
  private Shell shell;

  @BeforeAll
  void start(@TempDir Path deploy) {
    shell = new Shell(Managers.SETTINGS, deploy);
  }

  @AfterAll
  void stop() {
    shell.close();
  }

  @Test
  void demoSwapsTheDriverWithNothingLost() {
    String report =
        Distribution.start(Managers.SETTINGS, "demo", "-d", "rxe0", "--json")
            .succeed(Distribution.PATIENCE);
    assertFlawless(JsonParser.parseString(report).getAsJsonObject(), 3);
  }

  @Test
  void aSoakOfAHundredSwapsLosesAndLeavesNothing() throws IOException {
    assertFlawless(
        shell.json("rdma:soak -d rxe0 --peer rxe1 --qps 1 --swaps 1").getAsJsonObject(), 1);
    Map<String, Long> before = Footprint.of(shell.pid());
    assertFlawless(shell.json("rdma:soak -d rxe0 --swaps 100").getAsJsonObject(), 100);
    await()
        .atMost(Distribution.PATIENCE)
        .untilAsserted(
            () -> {
              Map<String, Long> after = Footprint.of(shell.pid());
              System.out.println("before " + before + ", after " + after);
              after.forEach((kind, count) -> assertTrue(count <= before.get(kind), kind));
            });
  }

  @Test
  void pingpongIsAClientOfTheCProgram() {
    try (Program server = CPingpong.server(18520, 200)) {
      shell.run("rdma:pingpong -d rxe0 -n 200 -p 18520 127.0.0.1");
      CPingpong.assertCompletes(server, 200);
    }
  }

  @Test
  void pingpongIsAServerForTheCProgram() {
    int mark = shell.mark();
    shell.background("rdma:pingpong -d rxe0 -n 200 -p 18521");
    CPingpong.assertCompletes(CPingpong.client(18521, 200), 200);
    shell.expect(mark, "200 iters in");
  }

  @Test
  void devicesShowsWhatTheKernelHas() throws IOException {
    shell.run("rdma:soak -d rxe0 --peer rxe1 --qps 1 --seconds 1");
    long sentBefore = sentPackets();
    JsonObject device = shell.json("rdma:devices").getAsJsonArray().get(0).getAsJsonObject();
    assertEquals("rxe0", device.get("name").getAsString());
    assertEquals("rxe", device.get("driver").getAsString());
    assertEquals(JsonParser.parseString("['rxe', 'verbs']"), device.get("candidates"));
    assertEquals(DriverRig.sysfs("rxe0", "node_guid"), device.get("nodeGuid").getAsString());

    JsonObject port = device.getAsJsonArray("ports").get(0).getAsJsonObject();
    assertEquals("ACTIVE", port.get("state").getAsString());
    assertEquals(1024, port.get("mtu").getAsInt());
    assertEquals(1, port.get("defaultGid").getAsInt());
    List<JsonElement> gids = port.getAsJsonArray("gids").asList();
    assertEquals(2, gids.size());
    assertEquals(
        InetAddress.getByName(DriverRig.sysfs("rxe0", "ports/1/gids/0")),
        InetAddress.getByName(gids.get(0).getAsJsonObject().get("address").getAsString()));
    assertEquals(
        JsonParser.parseString(
            "{index: 1, address: '::ffff:10.77.0.1', type: 'RoCE v2', netdev: 'lab0'}"),
        gids.get(1));

    JsonObject counters = port.getAsJsonObject("counters");
    long sent = counters.get("sent_pkts").getAsLong();
    assertTrue(0 < sentBefore && sentBefore <= sent && sent <= sentPackets(), counters::toString);
    assertFalse(counters.has("lifespan"));
  }

  private static long sentPackets() throws IOException {
    return Long.parseLong(DriverRig.sysfs("rxe0", "ports/1/hw_counters/sent_pkts"));
  }

  private static void assertFlawless(JsonObject report, int swaps) {
    System.out.println(report);
    assertEquals("rxe0", report.get("device").getAsString());
    assertEquals("rxe", report.get("driver").getAsString());
    assertEquals(swaps, report.get("swaps").getAsInt());
    assertTrue(report.get("completed").getAsLong() > swaps, report::toString);
    for (String fault : List.of("lost", "duplicated", "reordered", "corrupt")) {
      assertEquals(0, report.get(fault).getAsLong(), report::toString);
    }
  }
}
