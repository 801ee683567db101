package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ConformanceCommandIT {
  private static final String SECRET = "do-not-print-me";

  @TempDir Path folder;

  private Program.Running start(String... arguments) throws Exception {
    return Program.start(
        folder,
        Stream.concat(
                Stream.of(
                    "env",
                    "HOTVERBS_TOKEN=" + SECRET,
                    Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString()),
                Stream.of(arguments))
            .toList());
  }

  @Test
  void aSoundDevicePassesAndItsReportHasTheFactsButNoSecrets() throws Exception {
    Program run = start("conformance", "-d", "soft0", "--json").finish().succeeded();
    JsonObject report = JsonParser.parseString(run.out()).getAsJsonObject();
    JsonObject host = report.getAsJsonObject("host");
    assertTrue(host.get("hotverbs").getAsString().matches("\\d+\\.\\d+.*"), host::toString);
    assertTrue(host.get("system").getAsString().contains(System.getProperty("os.version")));
    assertTrue(host.get("java").getAsString().contains(Runtime.version().toString()));
    JsonObject device = report.getAsJsonArray("devices").get(0).getAsJsonObject();
    assertEquals("soft", device.get("driver").getAsString());
    assertTrue(device.has("firmware") && device.get("maxQueueDepth").getAsInt() > 0);

    List<JsonObject> tests =
        report.getAsJsonArray("tests").asList().stream().map(JsonElement::getAsJsonObject).toList();
    assertTrue(tests.size() > 50, run::toString);
    assertEquals(
        List.of("memoryOnTheDeviceIsCopiedAndReachedByRequests"),
        tests.stream()
            .filter(test -> !test.get("result").getAsString().equals("passed"))
            .map(test -> test.get("name").getAsString())
            .toList());
    assertEquals(tests.size() - 1, report.get("passed").getAsInt(), run::toString);
    assertEquals(tests.size(), tests.stream().map(test -> test.get("name")).distinct().count());
    assertTrue(tests.stream().anyMatch(test -> test.get("seconds").getAsDouble() > 0));
    for (String secret : List.of(SECRET, "127.0.0.1", Checkout.ROOT.toString())) {
      assertFalse(run.toString().contains(secret), secret);
    }
  }

  @Test
  void devicesThatCannotReachEachOtherFailWithTheCause() throws Exception {
    Program run =
        start("-c", "rdma:add six0 '[::1]:0'; rdma:conformance -d soft0 --peer six0").finish();
    assertEquals(1, run.status(), run::toString);
    assertTrue(
        run.out()
            .matches("(?s).*\nfailed +[\\d.]+ s  aSendFillsAReceive\\(1\\)\n    \\S+Exception.*"),
        run.out());
    assertTrue(run.out().matches("(?s).*\n0 passed, 0 skipped, \\d+ failed\n"), run.out());
    assertTrue(run.err().contains("soft0 did not pass"), run.err());
  }

  @Test
  void aSignalEndsTheSuite() throws Exception {
    Program.Running running = start("conformance", "-d", "soft0");
    running.expect("\n(passed) ");
    running.process().destroy();
    Program run = running.finish();
    assertFalse(run.out().contains("failed"), run.out());
    assertTrue(run.err().contains("interrupted"), run.err());
  }
}
