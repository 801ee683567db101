package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.hotverbs.conformance.End;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The distribution's program, run as a user would. */
class CommandLineIT {
  @TempDir Path folder;

  private Program.Running start(String... arguments) throws IOException {
    return Program.start(
        folder,
        Stream.concat(
                Stream.of(Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString()),
                Stream.of(arguments))
            .toList());
  }

  private Program run(String... arguments) throws Exception {
    return start(arguments).finish();
  }

  @Test
  void theDemoLosesNothingAndWarnsOfNothing() throws Exception {
    Program demo = run("demo", "-d", "soft0").succeeded();
    assertEquals("", demo.err().replaceAll("INFO: .* on lent0 lost its link: .*\n", ""));
    assertTrue(
        demo.out().contains("0 lost, 0 duplicated, 0 reordered, 0 corrupt\n3 swaps"), demo.out());
    assertTrue(
        demo.out()
            .matches(
                "(?s).*starts: +on tcp.*busy: +on shm.*pulled out: +on tcp.*back: +on shm.*unchanged.*"),
        demo.out());
  }

  @Test
  void jsonIsOneDocumentAndTreesCanBeElsewhere() throws Exception {
    Path device = Files.createDirectories(folder.resolve("my sys/class/infiniband/a$b"));
    Files.writeString(device.resolve("board_id"), "\"x\\\033[31m\n");
    JsonObject first =
        JsonParser.parseString(
                run("--sysfs", "my sys", "devices", "--json", "a$b").succeeded().out())
            .getAsJsonArray()
            .get(0)
            .getAsJsonObject();
    assertEquals("\"x\\\033[31m", first.get("boardId").getAsString());
    assertTrue(first.get("driver").isJsonNull() && first.get("firmware").isJsonNull());
    assertEquals("[\"verbs\"]", first.get("candidates").toString());
    assertTrue(
        run("--sysfs=my sys", "devices", "a$b").succeeded().out().contains("\"x\\\\u001b[31m"));
  }

  @Test
  void aScriptRunsInOneRuntimeAndStopsAtItsFirstFailure() throws Exception {
    Program script =
        run(
            "-c",
            "rdma:add 007 127.0.0.1:0; swap 007 soft; remove 007; echo reached; devices 007; echo beyond");
    assertEquals(1, script.status());
    assertTrue(script.out().endsWith("removed 007\nreached\n"), script.out());
    assertTrue(script.err().startsWith("hotverbs: there is no device 007"), script.err());
  }

  @Test
  void aScriptEndsItsBackgroundJobs() throws Exception {
    run("-c", "sleep 600 & ".repeat(40) + "devices").succeeded();
  }

  @Test
  void aScriptCanStopAndStartADriver() throws Exception {
    Program script =
        run("-c", "felix:stop org.hotverbs.driver.soft; felix:start " + softBundle() + "; events")
            .succeeded();
    assertTrue(
        script.out().contains("SUSPENDED") && script.out().contains("SWAPPED"), script.toString());
  }

  private String softBundle() throws Exception {
    return run("drivers")
        .out()
        .lines()
        .filter(line -> line.startsWith("soft "))
        .findFirst()
        .orElseThrow()
        .split(" +", -1)[2];
  }

  @Test
  void aSignalLetsTheSoakFinishItsRequestsAndReport() throws Exception {
    Program.Running soak =
        start("soak", "-d", "soft0", "--json", "--seconds", "20", "--swaps", "19");
    await().atMost(End.PATIENCE).until(() -> Files.readString(soak.err()).contains("swap 1 of"));
    soak.process().toHandle().destroy();
    JsonObject report = JsonParser.parseString(soak.finish().out()).getAsJsonObject();
    assertEquals(
        List.of(0, "the soak was interrupted"),
        List.of(report.get("lost").getAsInt(), report.get("error").getAsString()));
  }

  @Test
  void aBadSettingIsNamedWithoutAStackTrace() throws Exception {
    Program refused =
        Program.start(
                folder,
                List.of(
                    "env",
                    "JAVA_OPTS=-Dhotverbs.grace.millis=soon",
                    Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString(),
                    "devices"))
            .finish();
    assertEquals(
        List.of(1, 2L), List.of(refused.status(), refused.err().lines().count()), refused.err());
    assertTrue(refused.err().contains("bad setting hotverbs.grace.millis=soon"), refused.err());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "nonsense",
        "devices --nonsense",
        "--sysfs",
        "-c",
        "-c swap",
        "add x 1.2.3.4:99999"
      })
  void wrongUsageExitsWith2(String arguments) throws Exception {
    Program refused = run(arguments.split(" ", -1));
    assertEquals(
        List.of(2, "", 1L),
        List.of(refused.status(), refused.out(), refused.err().lines().count()),
        refused.err());
  }

  @Test
  void pingpongPlaysBetweenTwoProcesses() throws Exception {
    String port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = Integer.toString(free.getLocalPort());
    }
    Program.Running server = start("pingpong", "-d", "soft0", "-p", port);
    try {
      await()
          .atMost(End.PATIENCE)
          .until(() -> Files.readString(server.err()).contains("waiting for a client"));
      assertTrue(
          run("pingpong", "-d", "soft0", "-p", port, "127.0.0.1")
              .succeeded()
              .out()
              .contains("8192000 bytes in"));
      assertTrue(server.finish().succeeded().out().contains("1000 iters in"));
    } finally {
      server.process().destroyForcibly();
    }
  }

  @Test
  void theShellRunsWhatIsTypedUntilItsInputEnds() throws Exception {
    Program.Running shell = start("shell");
    try (OutputStream keys = shell.process().getOutputStream()) {
      keys.write("devices nowhere\nrdma:drivers\n".getBytes(StandardCharsets.UTF_8));
    }
    Program session = shell.finish().succeeded();
    assertTrue(
        (session.out() + session.err()).contains("there is no device nowhere")
            && session.out().contains("VERSION"),
        session.toString());
  }
}
