package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Today's jars beside those of earlier releases. */
@Tag("slow")
class ReleasedVersionIT {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @TempDir Path folder;
  private final List<Program.Running> started = new ArrayList<>();

  @AfterEach
  void endProcesses() {
    started.forEach(running -> running.process().destroyForcibly());
  }

  @Test
  @Tag("long")
  void aNettyFleetIsUpgradedAndRolledBackOneProcessAtATime() throws Exception {
    Version[][] serversAndClients = {
      {Version.RELEASED, Version.RELEASED},
      {Version.CURRENT, Version.RELEASED},
      {Version.CURRENT, Version.CURRENT},
      {Version.RELEASED, Version.CURRENT}
    };
    for (Version[] step : serversAndClients) {
      Program.Running server = nettyEcho(step[0]);
      Program.Running client = nettyEcho(step[1], server.expect("port (\\d+)\\."));
      client.expect("(connected)");
      // Enough for a new client to have asked for a move.
      await()
          .atMost(PATIENCE)
          .until(
              () -> {
                client.process().getOutputStream().write('\n');
                client.process().getOutputStream().flush();
                return Files.readString(client.out()).matches("(?s).*checked \\d{9,}, .*");
              });
      assertFalse(
          Files.readString(client.out()).matches("(?s).*faults [1-9].*"),
          step[0] + " and " + step[1]);
      client.process().destroyForcibly();
      server.process().destroyForcibly();
    }
  }

  private Program.Running nettyEcho(Version version, String... arguments) throws Exception {
    List<String> command =
        NettyEcho.command(List.of("-Dhotverbs.netty.tcp.fallback=true"), arguments);
    if (version == Version.RELEASED) {
      Path repository = version.distribution().resolveSibling("repository/org/hotverbs");
      command.replaceAll(
          word ->
              word.replaceAll(
                  "[^:]*/(hotverbs-[a-z-]+)-\\d[^/:]*\\.jar",
                  repository + "/$1/0.0.1/$1-0.0.1.jar"));
      assertTrue(command.toString().contains("hotverbs-netty-0.0.1.jar"), command::toString);
    }
    Program.Running running = Program.start(folder, command);
    started.add(running);
    return running;
  }

  @ParameterizedTest
  @CsvSource({"RELEASED, CURRENT", "CURRENT, RELEASED"})
  void aPeerOfTheFirstWireIsRefusedAndBothEndsSayWhy(Version sender, Version receiver)
      throws Exception {
    String words =
        "version 1 of the channel protocol and the other version 2; upgrade Hotverbs at the older end";
    Files.writeString(folder.resolve("data"), "text");
    Program.Running receiving =
        hotverbs(receiver, "receive --once --token t --listen 127.0.0.1:0 in");
    Program refused =
        hotverbs(sender, "send --token t " + receiving.expect("listening on (\\S+)\n") + " data")
            .finish();
    assertTrue(refused.status() != 0 && refused.err().contains(words), refused::toString);
    await().atMost(PATIENCE).until(() -> Files.readString(receiving.err()).contains(words));
  }

  @Test
  void theReleasedDriverIsReplacedUnderTraffic() throws Exception {
    theSoftDriversReplaceEachOtherUnderTraffic(Version.RELEASED, Version.CURRENT);
  }

  /** The soak's connections start on one driver's wire, and pass to the other and back. */
  @ParameterizedTest
  @Tag("long")
  @CsvSource({"FIRST, CURRENT", "CURRENT, FIRST", "CURRENT, RELEASED"})
  void theSoftDriversReplaceEachOtherUnderTraffic(Version first, Version second) throws Exception {
    Files.createDirectory(folder.resolve("etc"));
    Files.writeString(folder.resolve("etc/hotverbs.cfg"), "hotverbs.swap.warmup.millis=0");
    Program.Running daemon = hotverbs(Version.CURRENT, "--etc etc serve --state state");
    await().atMost(PATIENCE).until(() -> Files.readString(daemon.err()).contains("serving on"));
    attach("add peer0 127.0.0.1:0");
    attach("swap soft0 " + softDriver(first));
    Program.Running soak = attaching("soak -d soft0 --peer peer0 --seconds 600");
    for (Version next : List.of(second, first)) {
      awaitTraffic();
      attach("swap soft0 " + softDriver(next));
    }
    awaitTraffic();
    assertTrue(soak.process().isAlive(), Files.readString(soak.out()));
    daemon.process().destroy();
    Program report = soak.finish();
    assertTrue(
        report.out().contains("0 lost, 0 duplicated, 0 reordered, 0 corrupt")
            && report.err().contains("interrupted"),
        report::toString);
  }

  private static Path softDriver(Version version) {
    return version.distribution().resolve("bundles/hotverbs-driver-soft.jar");
  }

  private void awaitTraffic() throws Exception {
    long enough = packetsReceived() + 5000;
    await().atMost(PATIENCE).until(() -> packetsReceived() > enough);
  }

  private long packetsReceived() throws Exception {
    Matcher count =
        Pattern.compile("\"received_packets\": (\\d+)").matcher(attach("devices soft0 --json"));
    assertTrue(count.find());
    return Long.parseLong(count.group(1));
  }

  private Program.Running attaching(String line) throws IOException {
    return hotverbs(Version.CURRENT, "attach --socket state/socket " + line);
  }

  private String attach(String line) throws Exception {
    return attaching(line).finish().succeeded().out();
  }

  private Program.Running hotverbs(Version version, String line) throws IOException {
    List<String> command = new ArrayList<>(List.of(version.launcher()));
    command.addAll(List.of(line.split(" ", -1)));
    return start(command);
  }

  private Program.Running start(List<String> command) throws IOException {
    Program.Running running = Program.start(folder, command);
    started.add(running);
    return running;
  }
}
