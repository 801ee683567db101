package org.hotverbs.itest;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code attach --pid} on JVMs as services run them. Each must stay alive, silent and as it was.
 */
@Tag("slow")
class HarmlessAttachIT {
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

  private Program.Running service(List<String> wrapper, String... options) throws IOException {
    List<String> command = new ArrayList<>(wrapper);
    command.addAll(NettyEcho.command(PlainService.class, List.of(options)));
    Program.Running service = processes.start(command);
    service.expect("(open)");
    return service;
  }

  private static void search(Program.Running service, int count) throws IOException {
    service.process().getOutputStream().write('\n');
    service.process().getOutputStream().flush();
    service.expect("(search " + count + ": null)");
  }

  private void assertRefusedUnharmed(Program.Running service, String cause) throws Exception {
    Program attach = processes.attach(service, "devices");
    assertTrue(attach.status() == 1 && attach.err().contains(cause), attach::toString);
    search(service, 1);
    assertEquals("open\nsearch 1: null\n", Files.readString(service.out()));
  }

  @Test
  void aJvmWithReducedSignalsIsReachedByItsSocketAndNeverSignalled() throws Exception {
    List<String> asAService = List.of("env", "--default-signal=QUIT");
    processes.attach(service(asAService, "-Xrs"), "devices").succeeded();

    Program.Running cleaned = service(asAService, "-Xrs");
    Files.delete(Path.of("/tmp/.java_pid" + Processes.pid(cleaned)));
    assertRefusedUnharmed(cleaned, "-Xrs");
  }

  @ParameterizedTest
  @CsvSource({
    "A=b, -XX:+DisableAttachMechanism",
    "A=b, @options",
    "A=b, -XX:VMOptionsFile=options",
    "JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism, -Da=b",
    "JDK_JAVA_OPTIONS=@options, -Xrs"
  })
  void aJvmThatTakesNoAttachPrintsNothing(String variable, String option) throws Exception {
    Files.writeString(folder.resolve("options"), "-XX:+DisableAttachMechanism\n");
    assertRefusedUnharmed(
        service(List.of("env", variable), "-XX:+PerfDisableSharedMem", option),
        "DisableAttachMechanism");
  }

  @Test
  void aRuntimeThatIsNotHotSpotIsNamedAndNotSignalled() throws Exception {
    Path program =
        Files.copy(
            Path.of("/bin/cat"),
            folder.resolve("hotverbs-image"),
            StandardCopyOption.COPY_ATTRIBUTES);
    Program.Running image = processes.start(List.of(program.toString()));
    Program attach = processes.attach(image, "devices");
    assertTrue(attach.err().contains("not HotSpot") && image.process().isAlive(), attach::toString);
  }

  @Test
  void agentsThatComeAndGoHoldOneDescriptorInAll() throws Exception {
    Program.Running service = service(List.of());
    Path descriptors = Path.of("/proc", Processes.pid(service), "fd");
    for (int count = 1; count <= 3; count++) {
      processes.attach(service, "devices").succeeded();
      search(service, count);
      // As after a minute, the next client finds no agent.
      try (DirectoryStream<Path> agents =
          Files.newDirectoryStream(Path.of("/tmp"), "hotverbs-" + Processes.pid(service) + "-*")) {
        for (Path agent : agents) {
          Files.deleteIfExists(agent.resolve("ready"));
        }
      }
    }
    String open = processes.start(List.of("ls", "-l", descriptors.toString())).finish().out();
    assertEquals(1, open.lines().filter(line -> line.contains("agent.zip")).count(), open);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aServiceWithACapabilityIsListedAndReachedOrItsPrivateTmpIsNamed(boolean privateTmp)
      throws Exception {
    Tier.requirePrograms("container", "setpriv", "unshare");
    Tier.require(
        "container", Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0), "root");
    Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    processes
        .start(
            List.of(
                "sh",
                "-c",
                "cp -r \"$0\" copy && cp -r \"$1\" classes && chmod -R a+rX .",
                Checkout.DISTRIBUTION.toString(),
                Path.of("target/test-classes").toAbsolutePath().toString()))
        .finish()
        .succeeded();
    String user = "setpriv --reuid=47001 --regid=47001 --clear-groups ";

    Program.Running service =
        processes.start(
            List.of(
                "unshare",
                "--mount",
                "sh",
                "-c",
                (privateTmp
                        ? "mount -t tmpfs none /mnt && cp -r . /mnt && cd /mnt && mount -t tmpfs none /tmp && "
                        : "")
                    + "exec "
                    + user
                    + "--inh-caps +ipc_lock --ambient-caps +ipc_lock "
                    + System.getProperty("java.home")
                    + "/bin/java -cp 'classes:copy/bundles/*' "
                    + PlainService.class.getName()));
    service.expect("(open)");

    List<String> client = List.of((user + "env HOTVERBS_CDS=off copy/bin/hotverbs").split(" ", -1));
    assertTrue(
        processes.start(client, "processes").finish().out().contains(Processes.pid(service)));
    Program attach =
        processes.start(client, "attach", "--pid", Processes.pid(service), "devices").finish();
    assertTrue(
        privateTmp ? attach.err().contains("capabilities") : attach.out().contains("soft0"),
        attach::toString);
    search(service, 1);
    assertEquals("open\nsearch 1: null\n", Files.readString(service.out()));
  }
}
