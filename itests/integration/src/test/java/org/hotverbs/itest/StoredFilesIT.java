package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.jar.JarFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What earlier releases wrote, opened by today's. */
@Tag("slow")
class StoredFilesIT {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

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

  private Program.Running start(Version version, String line) throws IOException {
    return processes.start(
        List.of("env", "HOTVERBS_CDS=off", "JAVA_OPTS=-XX:TieredStopAtLevel=1", version.launcher()),
        line.split(" ", -1));
  }

  private Program.Running serve(Version version) throws IOException {
    Program.Running daemon = start(version, "--etc etc serve --state state");
    await().atMost(PATIENCE).until(() -> Files.readString(daemon.err()).contains("serving on"));
    return daemon;
  }

  private String attach(Version version, String line) throws Exception {
    return start(version, "attach --socket state/socket " + line).finish().succeeded().out();
  }

  @ParameterizedTest
  @EnumSource(names = {"FIRST", "RELEASED"})
  void settingsAndAStateFolderWithASwappedInJar(Version version) throws Exception {
    String shipped = Files.readString(version.distribution().resolve("etc/hotverbs.cfg"));
    Files.writeString(
        Files.createDirectory(folder.resolve("etc")).resolve("hotverbs.cfg"),
        shipped + "\nhotverbs.software.devices=soft0=127.0.0.1:0,mine=127.0.0.1:0\n");
    Path jar =
        Files.copy(
            version.distribution().resolve("bundles/hotverbs-driver-soft.jar"),
            folder.resolve("fix.jar"));
    Program.Running old = serve(version);
    for (String change : List.of("add extra 127.0.0.1:0", "unbind extra", "swap mine " + jar)) {
      attach(version, change);
    }
    old.process().destroy();
    old.finish();
    Files.delete(jar);
    // A kept jar gives way once the installed driver's version changes. The release was built as
    // 0.0.1, so this gives it back the version that it shares with today's.
    Path choices = folder.resolve("state/choices.properties");
    String written = Files.readString(choices);
    assertTrue(written.contains("replaced.mine=soft 0.0.1"), written);
    Files.writeString(choices, written.replace("soft 0.0.1", "soft " + installedVersion()));

    Program.Running daemon = serve(Version.CURRENT);

    String devices = attach(Version.CURRENT, "devices");
    assertTrue(devices.matches("(?s).*extra.*unbound.*") && devices.contains("mine"), devices);
    String drivers = attach(Version.CURRENT, "drivers");
    assertTrue(drivers.matches("(?s).*soft +0\\.0\\.1 [^\\n]*mine.*"), drivers);
    assertFalse(
        Files.readString(daemon.err()).matches("(?s).*(WARNING|SEVERE).*"),
        Files.readString(daemon.err()));
  }

  private static String installedVersion() throws IOException {
    try (JarFile driver =
        new JarFile(Checkout.BUNDLES.resolve("hotverbs-driver-soft.jar").toFile())) {
      return driver.getManifest().getMainAttributes().getValue("Bundle-Version");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"FIRST", "RELEASED"})
  void aPartialTransfer(Version version) throws Exception {
    byte[] content = new byte[8 << 20];
    new Random(1).nextBytes(content);
    Files.write(folder.resolve("data"), content);
    String receive = "receive --once --token t --listen 127.0.0.1:0 in";
    Program.Running cutOff = start(version, receive);
    String address = cutOff.expect("listening on (\\S+)\n");
    // Its files may grow to 3 MiB, so the transfer ends at a known place.
    processes
        .start(List.of("prlimit", "--fsize=" + (3 << 20), "--pid", Processes.pid(cutOff)))
        .finish()
        .succeeded();
    assertNotEquals(0, start(version, "send --token t " + address + " data").finish().status());
    cutOff.finish();

    Program.Running receiver = start(Version.CURRENT, receive);
    Program sent =
        start(
                Version.CURRENT,
                "send --token t " + receiver.expect("listening on (\\S+)\n") + " data")
            .finish()
            .succeeded();

    receiver.finish().succeeded();
    assertTrue(sent.out().matches("(?s).*3(\\.0+)? MiB of it was there already.*"), sent::toString);
    assertArrayEquals(content, Files.readAllBytes(folder.resolve("in/data")));
    assertFalse(Files.exists(folder.resolve("in/.hotverbs-partial")));
  }
}
