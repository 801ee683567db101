package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.io.PrintStream;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.hotverbs.conformance.Tier;
import org.hotverbs.manager.Settings;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code processes} and {@code attach --pid}, on programs that know nothing of them. */
@Tag("slow")
class AttachIT {
  private static final Path SOFT = Checkout.BUNDLES.resolve("hotverbs-driver-soft.jar");
  private static final Path BIN = Path.of(System.getProperty("java.home"), "bin");
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final int SWAPS = Integer.getInteger("hotverbs.attached.swaps", 10);

  @TempDir Path folder;
  private Processes processes;

  @BeforeEach
  void prepare() {
    processes = new Processes(folder);
  }

  @AfterEach
  void stop() throws InterruptedException {
    processes.stop();
  }

  private Program.Running server(String... jvmOptions) throws IOException {
    Program.Running server = processes.start(NettyEcho.command(List.of(jvmOptions)));
    server.expect("port (\\d+)\\.");
    return server;
  }

  private static void poke(Program.Running program) throws IOException {
    program.process().getOutputStream().write('\n');
    program.process().getOutputStream().flush();
  }

  private static void assertFails(Program program, String... words) {
    assertEquals(1, program.status(), program::toString);
    for (String word : words) {
      assertTrue(program.err().contains(word), program::toString);
    }
  }

  private long loaders(Program.Running jvm, String type) throws Exception {
    List<String> jcmd = List.of(BIN.resolve("jcmd").toString(), Processes.pid(jvm));
    processes.start(jcmd, "GC.run").finish().succeeded();
    return processes
        .start(jcmd, "VM.classloader_stats")
        .finish()
        .out()
        .lines()
        .filter(line -> line.endsWith(type))
        .count();
  }

  private static List<Path> agentFolders(Program.Running jvm) throws IOException {
    List<Path> found = new ArrayList<>();
    try (DirectoryStream<Path> all =
        Files.newDirectoryStream(Path.of("/tmp"), "hotverbs-" + Processes.pid(jvm) + "-*")) {
      all.forEach(found::add);
    }
    return found;
  }

  @Test
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  void aBusyNettyServerShowsItsChannelsAndSwapsItsDriverAgainAndAgain() throws Exception {
    Program.Running server = server("-Dhotverbs.swap.warmup.millis=20");
    Program.Running load =
        processes.start(
            NettyEcho.command(List.of("-Dhotverbs.upgrade=always"), server.expect("port (\\d+)")));
    load.expect("(connected)");
    JsonObject listed = new JsonObject();
    listed.addProperty("pid", server.process().pid());
    listed.addProperty("name", NettyEcho.class.getName());
    assertTrue(Processes.array(processes.hotverbs("processes", "--json")).contains(listed));
    JsonArray before = Processes.array(processes.attach(server, "channels", "--json"));
    assertEquals(NettyEcho.CONNECTIONS, before.size());

    Program swaps = processes.attach(server, "-c", ("swap soft0 '" + SOFT + "'\n").repeat(SWAPS));
    assertEquals(
        SWAPS,
        swaps.out().lines().filter(line -> line.contains("paused")).count(),
        swaps::toString);
    byte[] whole = Files.readAllBytes(SOFT);
    Files.write(folder.resolve("cut.jar"), Arrays.copyOf(whole, whole.length / 2));
    assertFails(processes.attach(server, "swap", "soft0", "cut.jar"), "cut.jar");
    try (FileSystem jar =
        FileSystems.newFileSystem(Files.copy(SOFT, folder.resolve("holed.jar")))) {
      Files.delete(jar.getPath("org/hotverbs/driver/soft/roce/Requester.class"));
    }
    assertFails(processes.attach(server, "swap", "soft0", "holed.jar"), "Requester");

    JsonArray after = Processes.array(processes.attach(server, "channels", "--json", "-i", "1"));
    assertEquals(NettyEcho.CONNECTIONS, after.size());
    for (int i = 0; i < after.size(); i++) {
      JsonObject channel = after.get(i).getAsJsonObject();
      assertEquals(before.get(i).getAsJsonObject().get("peer"), channel.get("peer"));
      assertEquals("open soft0 shm 0", fields(channel, "state", "device", "wire", "failovers"));
      assertTrue(channel.get("receivedBytesPerSecond").getAsLong() > 0, channel::toString);
    }
    poke(load);
    assertEquals("0", load.expect("checked [1-9]\\d*, faults (\\d+)\\."));
    await()
        .atMost(PATIENCE)
        .untilAsserted(() -> assertEquals(1, loaders(server, "DriverClassLoader")));
  }

  @Test
  void aServerWhoseConnectionsAreAllOnTcpListsThemAndKeepsASwappedDriver() throws Exception {
    Program.Running server = server();
    int port = Integer.parseInt(server.expect("port (\\d+)"));
    try (Socket client = new Socket("127.0.0.1", port)) {
      client.getOutputStream().write(7);
      assertEquals(7, client.getInputStream().read());
      JsonArray channels = Processes.array(processes.attach(server, "channels", "--json"));
      assertEquals(
          "tcp quiet 1",
          fields(channels.get(0).getAsJsonObject(), "wire", "tcpCause", "sentBytes"));
      processes.attach(server, "swap", "soft0", SOFT.toString()).succeeded();
    }
    await()
        .atMost(PATIENCE)
        .until(() -> Processes.array(processes.attach(server, "channels", "--json")).isEmpty());
    assertEquals(1, loaders(server, "DriverClassLoader"));
  }

  private static String fields(JsonObject object, String... names) {
    return String.join(
        " ", Arrays.stream(names).map(object::get).map(JsonElement::getAsString).toList());
  }

  @Test
  void allThatInspectsOrManagesWorksAndAListenerIsReached() throws Exception {
    Program.Running server = server("-D" + Settings.RESCAN_MILLIS + "=7000");
    Program all =
        processes.attach(
            server,
            "-c",
            "add extra 127.0.0.1:0; unbind extra; bind extra soft; devices; remove extra; drivers;"
                + " resources; events; settings; top -n 1 -i 0.1; metrics | grep hotverbs_channels");
    all.succeeded();
    assertTrue(
        all.out().contains(" = 7000") && all.out().contains("\nhotverbs_channels 0"),
        all::toString);
    Program doctor = processes.attach(server, "doctor", "--seconds", "0");
    assertEquals(processes.hotverbs("doctor", "--seconds", "0").status(), doctor.status());
    assertEquals(2, processes.attach(server, "frobnicate").status());

    String address = "127.0.0.1:" + server.expect("port (\\d+)");
    Program way = processes.hotverbs("doctor", address);
    way.succeeded();
    assertTrue(way.out().contains("a socket server that runs Hotverbs"), way::toString);
    String listener =
        "127.0.0.1:"
            + processes.start(NettyEcho.command(UdpEcho.class, List.of())).expect("port (\\d+)\\.");
    assertTrue(
        processes.hotverbs("doctor", listener).succeeded().out().contains("ok      full packets"));
    assertFails(processes.hotverbs("doctor", listener, "--secret", "guess"), "'secret'");
    server.process().getOutputStream().close();
    server.process().waitFor();
    assertFails(processes.hotverbs("doctor", address), "'tcp'");
    assertEquals(List.of(), agentFolders(server));
  }

  @Test
  void aChildLoaderIsReachedAndAllOfTheAgentGoesWithItsManagers() throws Exception {
    List<String> command = NettyEcho.command(List.of());
    List<String> jars = List.of(command.get(command.size() - 2).split(":", -1));
    Program.Running host =
        processes.start(
            List.of(command.get(0), command.get(1), "-cp", jars.get(0), Hosted.class.getName()),
            jars.stream().skip(1).toArray(String[]::new));
    host.expect("(open)");
    assertEquals(2, processes.attach(host, "swap", "soft0", SOFT.toString()).out().lines().count());
    processes.attach(host, "--manager", "2", "add", "second", "127.0.0.1:0").succeeded();
    Program first = processes.attach(host, "devices");
    assertTrue(
        !first.out().contains("second") && first.err().contains("2 managers"), first::toString);
    assertEquals(
        PosixFilePermissions.fromString("rwx------"),
        Files.getPosixFilePermissions(agentFolders(host).get(0)));
    assertEquals(1, loaders(host, "HotverbsCopy"));
    poke(host);
    host.expect("(closed)");
    await().atMost(PATIENCE).untilAsserted(() -> assertEquals(0, loaders(host, "HotverbsCopy")));
    assertEquals(List.of(), agentFolders(host));
  }

  @Test
  void aModuleAndADaemonAreReachedAndASeriesStopsAtItsFirstFailure() throws Exception {
    List<String> command = NettyEcho.command(List.of());
    String classPath = command.get(command.size() - 2);
    List<String> modules =
        Arrays.stream(classPath.split(":", -1))
            .filter(jar -> jar.endsWith(".jar") && !jar.matches(".*netty[^/]*"))
            .toList();
    Program.Running modular =
        processes.start(
            List.of(
                command.get(0),
                "-p",
                String.join(":", modules),
                "--add-modules",
                "ALL-MODULE-PATH",
                "-cp",
                classPath.split(":", -1)[0],
                Hosted.class.getName()));
    Program.Running daemon =
        processes.start(List.of(Processes.HOTVERBS, "serve", "--state", "state"));
    modular.expect("(open)");
    await().atMost(PATIENCE).until(() -> Files.readString(daemon.err()).contains("serving on"));
    String both = Processes.pid(modular) + "," + Processes.pid(daemon);
    Program swaps = processes.hotverbs("attach", "--pid", both, "swap", "soft0", SOFT.toString());
    assertEquals(3, swaps.out().lines().count(), swaps::toString);
    assertEquals(0, Processes.array(processes.attach(daemon, "channels", "--json")).size());
    assertFails(
        processes.hotverbs("attach", "--pid", both, "swap", "none", "soft"),
        "not tried: " + Processes.pid(daemon));
  }

  @Test
  void aProcessThatCannotOrWillNotIsLeftAsItWas() throws Exception {
    Program.Running unwilling = server("-Dhotverbs.attach=false");
    assertFails(processes.attach(unwilling, "devices"), "hotverbs.attach=false");
    assertEquals(List.of(), agentFolders(unwilling));
    assertFails(
        processes.attach(server("-XX:+DisableAttachMechanism"), "devices"),
        "DisableAttachMechanism");
    Program.Running other = processes.start(List.of("cat"));
    assertFails(processes.attach(other, "devices"), "no JVM that runs Hotverbs");
    assertTrue(other.process().isAlive());
    assertFails(processes.hotverbs("attach", "--pid", "999999999", "devices"), "no such process");
    assertEquals(2, processes.hotverbs("attach", "--pid", "me", "devices").status());
  }

  @Test
  void anotherUserIsRefused() throws Exception {
    if (!Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0)) {
      assertFails(processes.hotverbs("attach", "--pid", "1", "devices"), "another user");
      return;
    }
    Tier.requirePrograms("container", "setpriv");
    Program.Running server = server();
    processes.attach(server, "devices").succeeded();
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    processes
        .start(
            List.of(
                "sh",
                "-c",
                "cp -r \"$0\" copy && chmod -R a+rX copy",
                Checkout.DISTRIBUTION.toString()))
        .finish()
        .succeeded();
    List<String> nobody =
        List.of(
            "setpriv",
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            "env",
            "HOTVERBS_CDS=off",
            "copy/bin/hotverbs");
    assertFails(
        processes.start(nobody, "attach", "--pid", Processes.pid(server), "devices").finish(),
        "another user");
    Path socket = agentFolders(server).get(0).resolve("manager-1");
    assertFails(
        processes.start(nobody, "attach", "--socket", socket.toString(), "devices").finish(),
        "own user");
    assertEquals(
        0, Processes.array(processes.start(nobody, "processes", "--json").finish()).size());
  }

  @Test
  void qAndControlCLeaveTopInEveryShell() throws Exception {
    Tier.requirePrograms("terminal", "script");
    String attach = "attach --pid " + Processes.pid(server());
    for (String line : List.of("top", attach + " top", "shell", attach)) {
      Program.Running terminal =
          processes.start(
              List.of("env", "TERM=xterm", "script", "-qfec"),
              "stty cols 100 rows 24; '" + Processes.HOTVERBS + "' " + line,
              "/dev/null");
      PrintStream keys =
          new PrintStream(terminal.process().getOutputStream(), true, StandardCharsets.UTF_8);
      boolean shell = !line.endsWith("top");
      if (shell) {
        terminal.expect("(hotverbs> )");
        keys.print("top -i 2\r"); // Too slow to fill a buffer that nobody flushes.
      }
      terminal.expect("(soft0)");
      keys.print(line.startsWith("attach") == shell ? "q" : "\003");
      if (shell) {
        terminal.expect("(?s)soft0.*(hotverbs> )");
        keys.print("exit\r");
      }
      Program ended = terminal.finish();
      ended.succeeded();
      assertFalse(ended.out().matches("(?is).*(exception|interrupted).*"), ended::toString);
    }
  }
}
