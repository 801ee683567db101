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
    Commands.run(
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
  @ValueSource(strings = {"send lat", "write lat", "write bw", "send bw -s 64", "read lat"})
  void bothEndsPrintTheClientsResult(String test) throws Exception {
    int port = freePort();
    FutureTask<JsonObject> server = serve(test, port);
    JsonObject result = bench(test + " -n 50 -p " + port + " 127.0.0.1");
    assertEquals(50, result.get("iterations").getAsInt());
    assertEquals(result, server.get());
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

  @Test
  void aServerEndsWhenItsClientDoes() throws Exception {
    int port = freePort();
    FutureTask<JsonObject> server = serve("write bw", port);
    Thread client =
        new Thread(
            new FutureTask<>(() -> bench("write bw -n 2000000000 -p " + port + " 127.0.0.1")));
    client.start();
    await().until(() -> manager.device("soft0").counters(1).get("received_packets") > 0);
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
        "send lat -t 4",
        "send bw -l 32 -Q 100",
        "send lat --listen 127.0.0.1"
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
