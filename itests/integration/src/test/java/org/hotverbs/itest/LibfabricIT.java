package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;
import org.hotverbs.driver.libfabric.LibfabricDriver;
import org.hotverbs.standin.efa.EfaStandIn;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The commands and Netty, between processes, on libfabric's providers. EFA is the stand-in. */
@Tag("slow")
class LibfabricIT {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @TempDir Path folder;
  private Processes processes;
  private final List<String> environment = new ArrayList<>(List.of("env", "HOTVERBS_CDS=off"));
  private final List<String> options = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1"));
  private EfaStandIn standIn;

  static Stream<String> providers() {
    return Stream.of(System.getProperty("hotverbs.test.provider", "net"), "sockets", "efa");
  }

  @BeforeEach
  void prepare() {
    processes = new Processes(folder);
    String library = System.getProperty("hotverbs.libfabric.library", "libfabric.so.1");
    Tier.require(
        "libfabric",
        new LibfabricDriver(Map.of("hotverbs.libfabric.providers", "sockets@lo"))
            .unavailableReason()
            .isEmpty(),
        library);
    options.add("-Dhotverbs.libfabric.library=" + library);
  }

  @AfterEach
  void stop() throws InterruptedException {
    processes.stop();
  }

  /** Returns the provider's device. */
  private String use(String provider) throws IOException {
    if (!provider.equals("efa")) {
      options.add("-Dhotverbs.libfabric.providers=" + provider + "@lo");
      return provider + "_lo";
    }
    standIn = new EfaStandIn(folder);
    standIn.environment(true).forEach((name, value) -> environment.add(name + "=" + value));
    standIn.settings().forEach((key, value) -> options.add("-D" + key + "=" + value));
    return EfaStandIn.DEVICE;
  }

  private Program.Running hotverbs(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(environment);
    command.addAll(List.of("JAVA_OPTS=" + String.join(" ", options), Processes.HOTVERBS));
    return processes.start(command, arguments);
  }

  @ParameterizedTest
  @MethodSource("providers")
  void theDemoSwapsItsDriverUnderTraffic(String provider) throws Exception {
    String device = use(provider);
    Program demo = hotverbs("demo", "-d", device).finish().succeeded();
    assertTrue(demo.out().contains("0 lost, 0 duplicated, 0 reordered, 0 corrupt"), demo::toString);
  }

  @ParameterizedTest
  @MethodSource("providers")
  void aFileCrossesBetweenTwoProcesses(String provider) throws Exception {
    String device = use(provider);
    byte[] content = new byte[8 << 20];
    new Random(1).nextBytes(content);
    Files.write(folder.resolve("data"), content);
    Program.Running receiver =
        hotverbs(
            "receive", "-d", device, "--once", "--token", "t", "--listen", "127.0.0.1:0", "in");

    hotverbs("send", "-d", device, "--token", "t", receiver.expect("listening on (\\S+)\n"), "data")
        .finish()
        .succeeded();

    receiver.finish().succeeded();
    assertArrayEquals(content, Files.readAllBytes(folder.resolve("in/data")));
  }

  @ParameterizedTest
  @MethodSource("providers")
  void nettyMovesToItAndGoesOnThroughASwapAndWithoutIt(String provider) throws Exception {
    String device = use(provider);
    options.addAll(
        List.of(
            "-Dhotverbs.upgrade=always",
            "-Dhotverbs.shm=false",
            "-Dhotverbs.swap.warmup.millis=0"));
    Program.Running server =
        processes.start(environment, NettyEcho.command(options).toArray(String[]::new));
    Program.Running client =
        processes.start(
            environment,
            NettyEcho.command(options, server.expect("port (\\d+)\\.")).toArray(String[]::new));
    client.expect("(connected)");
    awaitWire(client, "libfabric");
    processes
        .attach(
            server,
            "swap",
            device,
            Checkout.BUNDLES.resolve("hotverbs-driver-libfabric.jar").toString())
        .succeeded();
    awaitTraffic(client);
    awaitWire(client, "libfabric");
    processes.attach(server, "unbind", device).succeeded();
    awaitWire(client, "tcp");
    awaitTraffic(client);
  }

  private void awaitWire(Program.Running jvm, String wire) {
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                Processes.array(processes.attach(jvm, "channels", "--json")).asList().stream()
                        .filter(
                            it ->
                                it.getAsJsonObject().get("state").getAsString().equals("open")
                                    && it.getAsJsonObject().get("wire").toString().contains(wire))
                        .count()
                    == NettyEcho.CONNECTIONS);
  }

  private static void awaitTraffic(Program.Running client) throws IOException {
    long before = checkedBytes(client);
    await().atMost(PATIENCE).until(() -> checkedBytes(client) > before + 1_000_000);
  }

  private static long checkedBytes(Program.Running client) throws IOException {
    long lines = Files.readString(client.out()).lines().count();
    client.process().getOutputStream().write('\n');
    client.process().getOutputStream().flush();
    await().atMost(PATIENCE).until(() -> Files.readString(client.out()).lines().count() > lines);
    return Long.parseLong(client.expect("checked (\\d+), faults 0\\.\n\\z"));
  }

  @Test
  void doctorNamesAMissingLibraryAndDeviceFile() throws Exception {
    use("efa");
    options.add("-Dhotverbs.libfabric.library=/nonexistent/libfabric.so.1");
    Program noLibrary = hotverbs("doctor").finish();
    Files.delete(folder.resolve("dev/infiniband/uverbs0"));
    Program noNode = hotverbs("doctor").finish();

    assertTrue(noLibrary.out().contains("install libfabric 1.17 or later"), noLibrary::toString);
    assertTrue(noNode.out().contains("uverbs0 is missing"), noNode::toString);
  }

  @Test
  void doctorFailsAMistypedProvider() throws Exception {
    use("tpc");
    Program doctor = hotverbs("doctor", "--seconds", "0").finish();
    assertTrue(doctor.status() == 1 && doctor.out().contains("[tpc@lo]"), doctor::toString);
  }

  @Test
  void aSecurityGroupThatLetsNothingThroughIsNamed() throws Exception {
    String device = use("efa");
    standIn.block();
    Program.Running receiver =
        hotverbs("receive", "-d", device, "--token", "t", "--listen", "127.0.0.1:0", "in");
    Files.writeString(folder.resolve("data"), "text");

    Program sender =
        hotverbs(
                "send",
                "-d",
                device,
                "--token",
                "t",
                receiver.expect("listening on (\\S+)\n"),
                "data")
            .finish();

    assertTrue(sender.status() == 1 && sender.err().contains("security group"), sender::toString);
  }
}
