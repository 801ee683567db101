package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code serve} and {@code attach}, as an operator uses them. */
@Tag("slow")
class DaemonIT {
  private static final String PROGRAM = Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString();
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @TempDir Path folder;
  private final List<Process> started = new ArrayList<>();
  private Program.Running daemon;

  @BeforeEach
  void makeFolders() throws IOException {
    Files.createDirectories(folder.resolve("etc"));
    Files.createDirectories(folder.resolve("deploy"));
  }

  @AfterEach
  void stopAll() throws InterruptedException {
    for (Process process : started) {
      process.destroyForcibly().waitFor();
    }
  }

  private Program.Running start(List<String> first, String... rest) throws IOException {
    Program.Running running =
        Program.start(folder, Stream.concat(first.stream(), Stream.of(rest)).toList());
    started.add(running.process());
    return running;
  }

  private Program.Running serving(String... options) throws IOException {
    return start(
        List.of(PROGRAM, "--etc", "etc", "--deploy", "deploy", "serve", "--state", "state"),
        options);
  }

  private void serve(String... options) throws IOException {
    daemon = serving(options);
    awaitText(daemon.err(), "serving on");
  }

  private Program.Running attaching(String... command) throws IOException {
    return start(List.of(PROGRAM, "attach", "--socket", "state/socket"), command);
  }

  private Program attach(String... command) throws Exception {
    return attaching(command).finish();
  }

  private static void awaitText(Path file, String text) {
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> assertTrue(Files.readString(file).contains(text), Files.readString(file)));
  }

  private void limitDescriptors(String soft) throws Exception {
    start(
            List.of(
                "prlimit",
                "--pid",
                Long.toString(daemon.process().pid()),
                "--nofile=" + soft + ":"))
        .finish()
        .succeeded();
  }

  @Test
  void aDaemonSurvivesRunningOutOfDescriptors() throws Exception {
    serve();
    limitDescriptors("3");
    // An accept that is under way has its descriptor already, so it takes two clients.
    try (SocketChannel first =
        SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("state/socket")))) {
      assertTrue(first.isConnected());
      Program.Running waiting = attaching("devices");
      awaitText(daemon.err(), "Too many open files");
      Files.writeString(
          folder.resolve("etc/hotverbs.cfg"), "hotverbs.software.devices=late0=127.0.0.1:0\n");
      awaitText(daemon.err(), "cannot take a client");
      limitDescriptors("1024");
      waiting.finish().succeeded();
    }
    await().atMost(PATIENCE).until(() -> attach("devices").out().contains("late0"));
  }

  @Test
  void commandsKeepTheirArgumentsStreamsAndStatusAndAStopDrains() throws Exception {
    assertTrue(attach("devices").err().contains("no daemon serves on"));
    serve();
    assertEquals(
        "rw-------",
        PosixFilePermissions.toString(
            Files.getPosixFilePermissions(folder.resolve("state/socket"))));
    assertTrue(serving().finish().err().contains("a daemon already runs"));
    assertEquals(
        new Program(1, "", "hotverbs: there is no device a$b (007); the devices are [soft0]\n"),
        attach("remove", "a$b (007)"));
    assertEquals(2, attach("devices", "--nonsense").status());
    assertTrue(attach("devices", "--sysfs", "/sys").err().contains("go before the command"));

    Program.Running watcher = attaching("events", "--follow");
    Program.Running soak = attaching("soak", "-d", "soft0", "--seconds", "2", "--swaps", "2");
    awaitText(watcher.out(), "SWAPPED");
    awaitText(daemon.err(), "INFO: SWAPPED soft0");
    daemon.process().destroy();
    assertTrue(soak.finish().succeeded().out().contains("0 lost"));
    daemon.finish().succeeded();
    assertFalse(Files.exists(folder.resolve("state/socket")));
  }

  @Test
  void settingsApplyLiveAndAllOutlivesAKill() throws Exception {
    Path settings = folder.resolve("etc/hotverbs.cfg");
    serve();
    Files.writeString(
        settings, "hotverbs.software.devices = soft0=127.0.0.1:0, set=127.0.0.1:0\r\n");
    await().atMost(PATIENCE).until(() -> attach("devices", "set").status() == 0);
    awaitText(daemon.err(), "applied from hotverbs.cfg: hotverbs.software.devices");
    Files.writeString(settings, "hotverbs.software.devices = set\nhotverbs.nonsense = 1\n");
    awaitText(daemon.err(), "bad setting hotverbs.software.devices=set");
    awaitText(daemon.err(), "unknown key hotverbs.nonsense");

    Path jar =
        Files.copy(
            Checkout.BUNDLES.resolve("hotverbs-driver-soft.jar"), folder.resolve("mine.jar"));
    attach("swap", "soft0", "mine.jar").succeeded();
    Files.delete(jar);
    attach("-c", "add added 127.0.0.1:0; unbind added").succeeded();
    deploy("app", "");

    Files.writeString(folder.resolve("deploy/junk.jar"), "junk");
    awaitText(daemon.err(), "junk.jar is not deployed");
    assertTrue(attach("doctor", "--seconds", "0").out().contains("junk.jar is not deployed"));

    daemon.process().destroyForcibly().waitFor();
    serve();
    String seen = attach("-c", "devices; events; lb").succeeded().out();
    Stream.of(
            "set +soft", "added has no driver: it was unbound", "SWAPPED +soft0", "Active.*my.app")
        .forEach(line -> assertTrue(Pattern.compile(line).matcher(seen).find(), seen));
  }

  @Test
  void theShellCompletesRemembersAndLeavesTheDaemonRunning() throws Exception {
    Tier.requirePrograms("terminal", "script");
    serve();
    Program.Running terminal =
        start(
            List.of(
                "env",
                "TERM=xterm",
                "script",
                "-qfec",
                "stty cols 80 rows 24; '" + PROGRAM + "' attach --socket state/socket",
                "/dev/null"));
    PrintStream keys =
        new PrintStream(terminal.process().getOutputStream(), true, StandardCharsets.UTF_8);
    awaitText(terminal.out(), "hotverbs> ");
    keys.print("unbi\tsoft0\r");
    awaitText(terminal.out(), "unbound by an operator");
    attach("bind", "soft0", "soft").succeeded();
    keys.print("\020\r"); // Ctrl-P, the line before
    await()
        .atMost(PATIENCE)
        .until(
            () -> Files.readString(terminal.out()).split("unbound by an operator", -1).length > 2);
    attach("bind", "soft0", "soft").succeeded();
    keys.print("swap soft0 sof\t\r");
    awaitText(terminal.out(), "paused");
    keys.print("quit\r");
    awaitText(terminal.out(), "there is no command 'quit'");
    keys.print("help\r");
    awaitText(terminal.out(), "felix:help lists");
    keys.print("help swap\r");
    awaitText(terminal.out(), "Usage: swap");
    keys.print("help lb\r");
    awaitText(terminal.out(), "list all installed bundles");
    keys.print("exit\r");
    terminal.finish().succeeded();
    attach("drivers").succeeded();
    assertTrue(Files.readString(folder.resolve("state/history")).contains("soft0"));
  }

  @Test
  void prometheusScrapesItAndAcceptsThePageAndTheRules() throws Exception {
    Tier.requirePrograms("Prometheus", "prometheus", "promtool");
    serve("--metrics", "127.0.0.1:0");
    String port = Files.readString(daemon.err()).replaceAll("(?s).*metrics on port (\\d+).*", "$1");
    // Only the second manager has this device.
    String manager =
        attach("-c", "lb -s")
            .out()
            .replaceAll("(?s).*?(\\d+)\\|[^\n]*org.hotverbs.manager.*", "$1");
    attach("-c", "felix:stop " + manager + "; felix:start " + manager).succeeded();
    attach("add", "later", "127.0.0.1:0").succeeded();
    Files.writeString(folder.resolve("page"), attach("metrics").succeeded().out());
    start(List.of("sh", "-c", "promtool check metrics < page")).finish().succeeded();
    Files.writeString(
        folder.resolve("prometheus.yml"),
        """
        global: {scrape_interval: 1s}
        rule_files: ['%s']
        scrape_configs: [{job_name: hotverbs, static_configs: [{targets: ['127.0.0.1:%s']}]}]
        """
            .formatted(Checkout.DISTRIBUTION.resolve("share/alerts.yml"), port));
    start(List.of("promtool", "check", "config", "prometheus.yml")).finish().succeeded();
    String address;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      address = "127.0.0.1:" + free.getLocalPort();
    }
    start(
        List.of(
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=tsdb",
            "--web.listen-address=" + address));
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(500))
        .until(
            () ->
                start(
                        List.of(
                            "promtool",
                            "query",
                            "instant",
                            "http://" + address,
                            "hotverbs_device_bound{device='later'}"))
                    .finish()
                    .out()
                    .contains("=> 1 "));
  }

  @Test
  void aDeployedBundleThatDoesNotStartIsNamedWithTheWayToItsCause() throws Exception {
    Files.delete(folder.resolve("deploy"));
    Files.createSymbolicLink(
        folder.resolve("deploy"), Files.createDirectory(folder.resolve("my jars")));
    serve();
    deploy("app", "");
    deploy("needy", "Import-Package: no.such\n");
    deploy("failing", "Bundle-Activator: no.Such\n");
    awaitText(
        daemon.err(), "needy.jar does not start, since something that it requires is missing");
    awaitText(daemon.err(), "failing.jar does not start, since its activator fails");

    String report = attach("doctor", "--seconds", "0").out();
    assertFalse(report.contains("app.jar"), report);
    Matcher fix = Pattern.compile("(?s)needy.jar.*?'(felix:start \\d+)'").matcher(report);
    assertTrue(fix.find(), report);
    Program cause = attach("-c", fix.group(1));
    assertTrue(cause.out().contains("no.such"), cause.toString());
  }

  @Test
  void clientsThatSayNothingKeepNobodyOut() throws Exception {
    serve();
    List<SocketChannel> silent = new ArrayList<>();
    try {
      for (int i = 0; i < 200; i++) {
        silent.add(SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("state/socket"))));
      }
      attach("devices").succeeded();
      assertEquals(-1, silent.get(0).read(ByteBuffer.allocate(1)));
    } finally {
      for (SocketChannel client : silent) {
        client.close();
      }
    }
  }

  @Test
  void namedPipesInTheWatchedFoldersStopNothing() throws Exception {
    start(List.of("mkfifo", "deploy/early.jar", "etc/early.cfg")).finish().succeeded();
    serve();
    start(List.of("mkfifo", "deploy/late.jar", "etc/late.cfg")).finish().succeeded();
    // File Install reports no new pipe, so the folder is examined only when a jar follows.
    deploy("after", "");
    awaitText(daemon.err(), "late.jar is not deployed, since it is no plain file");
    Files.writeString(
        folder.resolve("etc/hotverbs.cfg"), "hotverbs.software.devices=late0=127.0.0.1:0\n");
    await()
        .atMost(PATIENCE)
        .until(() -> attach("-c", "devices; lb -s").out().matches("(?s).*late0.*after.*"));
  }

  @Test
  void settingsBehindALinkThatIsRepointedApply() throws Exception {
    for (String version : List.of("one", "two")) {
      Files.writeString(
          Files.createDirectory(folder.resolve("etc/.." + version)).resolve("hotverbs.cfg"),
          "hotverbs.software.devices="
              + version
              + "=127.0.0.1:0\n"
              + "#".repeat(version.charAt(0)));
    }
    Files.createSymbolicLink(folder.resolve("etc/..data"), Path.of("..one"));
    Files.createSymbolicLink(folder.resolve("etc/hotverbs.cfg"), Path.of("..data/hotverbs.cfg"));
    serve();
    assertTrue(attach("devices").out().contains("one"));
    start(List.of("ln", "-sfn", "..two", "etc/..data")).finish().succeeded();
    await().atMost(PATIENCE).until(() -> attach("devices").out().contains("two"));
  }

  private void deploy(String name, String headers) throws IOException {
    String text =
        "Manifest-Version: 1.0\nBundle-ManifestVersion: 2\nBundle-SymbolicName: my."
            + name
            + "\n"
            + headers;
    Manifest manifest =
        new Manifest(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)));
    new JarOutputStream(Files.newOutputStream(folder.resolve("deploy/" + name + ".jar")), manifest)
        .close();
  }
}
