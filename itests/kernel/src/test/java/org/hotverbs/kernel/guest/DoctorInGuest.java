package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.hotverbs.conformance.End;
import org.hotverbs.driver.rxe.RxeDriver;
import org.hotverbs.kernel.Lab;
import org.hotverbs.kernel.Program;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each fault that Soft-RoCE can have is staged, several to a run since each run starts a JVM. */
class DoctorInGuest {
  private final SpareDevice spare = new SpareDevice();

  @AfterEach
  void unplug() {
    spare.close();
  }

  /**
   * Runs the doctor after a shell's words, in a mount namespace of its own and without root's
   * overrides.
   */
  private static List<String> doctor(String staging, int status) {
    Program run =
        Program.start(
            "unshare",
            "--mount",
            "sh",
            "-c",
            staging
                + " JAVA_HOME="
                + System.getProperty("java.home")
                + " JAVA_OPTS='"
                + String.join(" ", Lab.QUICK_JVM)
                + "' setpriv --bounding-set=-ipc_lock,-dac_override "
                + Distribution.HOME
                + "/bin/hotverbs doctor --json 2>/dev/null");
    assertEquals(status, run.finish(Distribution.PATIENCE), run::toString);
    return JsonParser.parseString(run.output()).getAsJsonArray().asList().stream()
        .map(it -> it.getAsJsonObject())
        .map(it -> it.get("problem").getAsString() + " | " + it.get("fix").getAsString())
        .toList();
  }

  private static void assertNamed(List<String> findings, String... patterns) {
    Stream.of(patterns)
        .forEach(
            pattern ->
                assertTrue(
                    findings.stream().anyMatch(it -> it.matches(pattern)),
                    () -> pattern + " is not in " + findings));
  }

  private static String nodeOf(String device) throws IOException {
    try (Stream<Path> nodes = Files.list(Path.of("/sys/class/infiniband_verbs"))) {
      return nodes
          .filter(
              node ->
                  Files.isDirectory(node)
                      && Program.run("cat " + node + "/ibdev").strip().equals(device))
          .findFirst()
          .orElseThrow()
          .getFileName()
          .toString();
    }
  }

  @Test
  void aSoundHostHasNoFinding() {
    assertEquals(List.of(), doctor("ulimit -l unlimited;", 0));
  }

  @Test
  void theLimitTheNodesAndADownPortAreNamed() throws IOException {
    spare.plugIn();
    Program.run("ip link set spare0 down");
    String staging =
        "mkdir -p /tmp/nodes; cp -a /dev/infiniband/. /tmp/nodes; rm /tmp/nodes/"
            + nodeOf("rxe0")
            + "; chmod 0 /tmp/nodes/"
            + nodeOf("rxe1")
            + "; mount --bind /tmp/nodes /dev/infiniband; ulimit -l 64;";
    assertNamed(
        doctor(staging, 1),
        "the memlock limit is only 64 KiB.*ulimit -l.*",
        "rxe0 has no driver: .* is missing \\| .*--device.*",
        "rxe1 has no driver: .* may not be opened .*\\| run 'chmod.*",
        "port 1 of spare is down.*ip link set spare0 up.*");
  }

  @Test
  void aMissingProviderLinkLocalGidsAndRisingErrorsAreNamed() {
    Program.run("ip address flush dev spare0 scope global");
    spare.plugIn();
    try (DeviceManager manager = Managers.with(new RxeDriver())) {
      // The peer is never connected, so rxe0 sends again and again.
      End end = End.open(manager.device("rxe0"), 4096);
      QueueAddress deaf = End.open(manager.device("rxe1"), 4096).queuePair().address();
      ScheduledExecutorService again = Executors.newSingleThreadScheduledExecutor();
      try {
        var unused =
            again.scheduleWithFixedDelay(
                () -> {
                  end.queuePair().reset();
                  end.queuePair().connect(deaf);
                  end.queuePair().post(new SendBatch().send(1));
                },
                0,
                400,
                TimeUnit.MILLISECONDS);
        assertNamed(
            doctor("mount -t tmpfs none /etc/libibverbs.d;", 1),
            "rxe0 has no driver: .*lacks its rxe provider.*\\| install ibverbs-providers.*",
            "port 1 of spare has only link-local GIDs.*ip address add.*",
            "error counters are rising on port 1 of rxe0.*");
      } finally {
        again.shutdownNow();
      }
    }
  }

  @Test
  void aMissingLibraryIsNamed() {
    assertNamed(
        doctor(
            "mount --bind /dev/null $(readlink -f /usr/lib/x86_64-linux-gnu/libibverbs.so.1);", 1),
        "rxe0 has no driver: .*libibverbs.*\\| install .*libibverbs1.*");
  }

  @Test
  void anApplicationIsToldOfItsPortInTheSameWords() {
    spare.plugIn();
    try (DeviceManager manager = Managers.with(new RxeDriver())) {
      Connection connection = Connection.open(manager.device("spare"), manager.device("spare"));
      QueuePair sender = connection.here().queuePair();
      Program.run("ip link set spare0 down");
      await()
          .atMost(DriverRig.PATIENCE)
          .until(() -> !manager.device("spare").info().ports().get(0).isActive());
      sender.reset();
      String told;
      try {
        sender.connect(End.open(manager.device("rxe1"), 4096).queuePair().address());
        sender.post(new SendBatch().send(1));
        Completions done = new Completions(1);
        await()
            .atMost(DriverRig.PATIENCE)
            .until(() -> connection.here().completions().poll(done) == 1);
        told = done.explanation(0);
      } catch (RdmaException refused) {
        told = refused.getMessage();
      }
      assertTrue(
          told.contains("port 1 of spare is down") && told.contains("ip link set spare0 up"), told);
    }
  }
}
