package org.hotverbs.shell;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BenchTest {
  private final DeviceManager manager =
      DeviceManager.open(
          Settings.of(Map.of(Settings.SYSFS, "/nonexistent")), List.of(new SoftDriver()));
  private final ByteArrayOutputStream progress = new ByteArrayOutputStream();

  @AfterEach
  void stop() {
    manager.close();
  }

  private JsonObject bench(String line) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    TestCaller.run(
        manager,
        "bench",
        (line + " --json --warmup 0").split(" ", -1),
        new PrintStream(out, true, StandardCharsets.UTF_8),
        new PrintStream(progress, true, StandardCharsets.UTF_8));
    return JsonParser.parseString(out.toString(StandardCharsets.UTF_8)).getAsJsonObject();
  }

  /**
   * Each request of at most 256 bytes is one packet, so the device's count shows that all were
   * made.
   */
  @ParameterizedTest
  @CsvSource({
    "send lat, 2, 600",
    "send lat -I 0, 2, 600",
    "write bw -s 300 -I 300, 300, 300",
    "write lat -s 64, 64, 600",
    "read lat, 2, 600",
    "atomic lat, 8, 600",
    "send bw -s 64, 64, 300",
    "write bw -s 256 -l 32 -t 40, 256, 300",
    "read bw -s 64 -Q 7, 64, 600",
    "atomic bw, 8, 600"
  })
  void everyTestMakesItsRequestsAndReportsInPerftestsUnits(String test, int size, int packets) {
    JsonObject result = bench(test + " -n 300");
    assertTrue(manager.device("soft0").counters(1).get("received_packets") >= packets);
    assertTrue(result.get("medianMicros").getAsDouble() > 0);
    assertTrue(result.get("p99Micros").getAsDouble() >= result.get("medianMicros").getAsDouble());
    assertEquals(
        result.get("messagesPerSecond").getAsDouble() * size / 1048576,
        result.get("megabytesPerSecond").getAsDouble(),
        1e-9);
    assertEquals(List.of(), manager.resources());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "send lat",
        "write lat",
        "write bw",
        "send bw -s 64",
        "read lat",
        "send lat -e",
        "write bw -e",
        "channel lat",
        "channel bw --style polling",
        "socket lat"
      })
  void bothEndsPrintTheClientsResult(String test) throws Exception {
    int port = freePort();
    FutureTask<JsonObject> server = serve(test, port);
    JsonObject result = bench(test + " -n 50 -p " + port + " 127.0.0.1");
    assertEquals(50, result.get("iterations").getAsInt());
    assertEquals(result, server.get());
  }

  @ParameterizedTest
  @CsvSource({
    "lat, blocking, 64, 20, 2",
    "lat, polling, 64, 20, 2",
    "lat, futures, 64, 20, 2",
    "bw, blocking, 16777216, 2, 1",
    "bw, polling, 65536, 20, 1",
    "bw, futures, 65536, 20, 1",
    "bw, nocopy, 65536, 100, 1"
  })
  void aChannelCarriesEveryMessageInEachStyle(
      String measure, String style, int size, int count, int legs) {
    JsonObject result =
        bench("channel " + measure + " --style " + style + " -s " + size + " -n " + count);
    // No packet holds more than 4,096 bytes.
    long packets = (long) legs * count * Math.max(1, size / 4096);
    assertTrue(manager.device("soft0").counters(1).get("received_packets") >= packets);
    assertEquals(count, result.get("iterations").getAsInt());
    assertEquals(style, result.get("style").getAsString());
    assertEquals("soft0", result.get("device").getAsString());
    assertEquals(List.of(), manager.resources());
  }

  @ParameterizedTest
  @ValueSource(strings = {"lat", "lat --style polling", "bw -s 1048576 --style polling"})
  void aSocketUsesNoDevice(String test) {
    JsonObject result = bench("socket " + test + " -n 20");
    assertEquals(20, result.get("iterations").getAsInt());
    assertTrue(result.get("device").isJsonNull());
    assertEquals(0, manager.device("soft0").counters(1).get("received_packets"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"send lat", "channel lat"})
  void aTimedRunReportsTheRequestsThatItMade(String test) {
    int iterations = bench(test + " -D 0.05").get("iterations").getAsInt();
    assertTrue(iterations > 0);
    assertTrue(manager.device("soft0").counters(1).get("received_packets") >= 2L * iterations);
  }

  @Test
  void aChannelAndAQueuePairBothSayThatTheyDisagree() throws Exception {
    int port = freePort();
    FutureTask<JsonObject> server = serve("send lat", port);
    assertEquals(
        "give both ends the same test: here='channel lat -s 2 --style blocking' peer='send lat -s 2'",
        assertThrows(CommandFailed.class, () -> bench("channel lat -p " + port + " 127.0.0.1"))
            .getMessage());
    assertTrue(
        assertThrows(ExecutionException.class, server::get).getMessage().contains("same test"));
  }

  @Test
  void aClientWaitsForAServerThatStartsAfterIt() throws Exception {
    int port = freePort();
    FutureTask<JsonObject> client =
        new FutureTask<>(() -> bench("send lat -n 50 -p " + port + " 127.0.0.1"));
    Thread thread = new Thread(client);
    thread.start();
    await()
        .until(
            () ->
                Arrays.toString(thread.getStackTrace())
                    .matches(".*Thread.sleep.*Rendezvous.call.*"));
    assertEquals(serve("send lat", port).get(), client.get());
  }

  @Test
  void endsThatDisagreeBothSaySo() throws Exception {
    int port = freePort();
    FutureTask<JsonObject> server = serve("send lat", port);
    assertEquals(
        "give both ends the same test: here='send lat -s 64' peer='send lat -s 2'",
        assertThrows(CommandFailed.class, () -> bench("send lat -s 64 -p " + port + " 127.0.0.1"))
            .getMessage());
    assertTrue(
        assertThrows(ExecutionException.class, server::get).getMessage().contains("same test"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"write bw", "channel lat"})
  void aServerEndsWhenItsClientDoes(String test) throws Exception {
    int port = freePort();
    FutureTask<JsonObject> server = serve(test, port);
    Thread client =
        new Thread(
            new FutureTask<>(() -> bench(test + " -n 2000000000 -p " + port + " 127.0.0.1")));
    client.start();
    await().until(() -> manager.device("soft0").counters(1).get("received_packets") > 100);
    client.interrupt();
    assertTrue(
        assertThrows(ExecutionException.class, server::get).getMessage().contains("hung up"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "send",
        "post lat",
        "send speed",
        "send lat -s 0",
        "send lat -n 0",
        "atomic lat -s 4",
        "send bw -l 200",
        "send bw -I 5000",
        "read lat -I 8",
        "channel lat -I 8",
        "send lat -t 4",
        "send bw -l 32 -Q 100",
        "send lat --listen 127.0.0.1",
        "send lat -e",
        "write lat -e --listen",
        "send lat --style polling",
        "send lat -D 1 -n 5",
        "send lat -D NaN",
        "channel lat --style fast",
        "channel bw -t 4",
        "channel lat -e",
        "socket lat --style futures"
      })
  void wrongUsageIsRefused(String line) {
    assertEquals(
        CommandFailed.WRONG_USAGE, assertThrows(CommandFailed.class, () -> bench(line)).status);
  }

  private FutureTask<JsonObject> serve(String test, int port) {
    FutureTask<JsonObject> server = new FutureTask<>(() -> bench(test + " --listen -p " + port));
    new Thread(server).start();
    await().until(() -> progress.toString(StandardCharsets.UTF_8).contains("waiting for a client"));
    return server;
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
