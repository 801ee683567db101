package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The released jars and today's, each as the client and as the server of the other. */
class ReleasedVersionIT {
  private static final String RELEASE = "04fb962";
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final String TIER = "released version";

  /** Whose jars a process runs. */
  enum Version {
    RELEASED,
    CURRENT;

    Path distribution() {
      return this == RELEASED ? released : Checkout.DISTRIBUTION;
    }
  }

  private static Path released;

  @TempDir Path folder;
  private final List<Program.Running> started = new ArrayList<>();

  @BeforeAll
  static void buildTheRelease(@TempDir Path logs) throws Exception {
    Tier.requirePrograms(TIER, "git", "bash", "tar");
    List<String> lookUp =
        List.of("git", "-C", Checkout.ROOT.toString(), "cat-file", "-e", RELEASE + "^{commit}");
    Tier.require(
        TIER,
        Program.start(logs, lookUp).finish().status() == 0,
        "commit " + RELEASE + ": clone with git, or run git fetch --unshallow");
    String built =
        Program.start(logs, List.of(Checkout.ROOT.resolve(".ci/released").toString(), RELEASE))
            .finish(Duration.ofMinutes(9))
            .succeeded()
            .out();
    released = Path.of(built.strip(), "hotverbs");
  }

  @AfterEach
  void endProcesses() {
    started.forEach(running -> running.process().destroyForcibly());
  }

  @ParameterizedTest
  @CsvSource({"RELEASED, CURRENT", "CURRENT, RELEASED"})
  void aChannelCarriesMessagesAndReadsThroughFailoversAtEachEnd(Version client, Version server)
      throws Exception {
    Program.Running serving = peer(server);
    Program.Running calling = peer(client, serving.expect("listening on (\\d+)\n"));
    Program clientRun = calling.finish();
    Program serverRun = serving.finish();
    String both = "client: " + clientRun + "\nserver: " + serverRun;
    assertTrue(clientRun.status() == 0 && serverRun.status() == 0, both);
    assertTrue(clientRun.out().contains(farewell(client)), both);
    assertTrue(serverRun.out().contains(farewell(server)), both);
  }

  @ParameterizedTest
  @CsvSource({"RELEASED, CURRENT", "CURRENT, RELEASED"})
  void filesArrive(Version sender, Version receiver) throws Exception {
    Map<String, Integer> sizes = Map.of("empty", 0, "small", 100, "deep/large", (24 << 20) + 1);
    Files.createDirectories(folder.resolve("data/deep"));
    for (Map.Entry<String, Integer> file : sizes.entrySet()) {
      byte[] bytes = new byte[file.getValue()];
      new Random(bytes.length).nextBytes(bytes);
      Files.write(folder.resolve("data").resolve(file.getKey()), bytes);
    }
    Program.Running receiving =
        hotverbs(receiver, "receive --once --token t --listen 127.0.0.1:0 in");
    hotverbs(sender, "send --token t " + receiving.expect("listening on (\\S+)\n") + " data")
        .finish()
        .succeeded();
    receiving.finish().succeeded();
    for (String name : sizes.keySet()) {
      assertEquals(
          -1,
          Files.mismatch(
              folder.resolve("data").resolve(name), folder.resolve("in/data").resolve(name)),
          name);
    }
  }

  /** The soak's connections start on one driver's wire, and pass to the other and back. */
  @ParameterizedTest
  @CsvSource({"RELEASED, CURRENT", "CURRENT, RELEASED"})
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

  /** A peer's last line also shows that it ran the jar that was meant. */
  private static String farewell(Version version) throws IOException {
    return "closed cleanly with "
        + version.distribution().resolve("bundles/hotverbs-channel.jar").toRealPath();
  }

  private Program.Running peer(Version version, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                Checkout.ROOT.resolve("itests/integration/target/test-classes")
                    + ":"
                    + version.distribution().resolve("bundles/*"),
                FailoverPeer.class.getName()));
    command.addAll(List.of(arguments));
    return start(command);
  }

  private Program.Running hotverbs(Version version, String line) throws IOException {
    List<String> command =
        new ArrayList<>(List.of(version.distribution().resolve("bin/hotverbs").toString()));
    command.addAll(List.of(line.split(" ", -1)));
    return start(command);
  }

  private Program.Running start(List<String> command) throws IOException {
    Program.Running running = Program.start(folder, command);
    started.add(running);
    return running;
  }
}
