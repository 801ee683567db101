package org.hotverbs.itest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.hotverbs.conformance.Tier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shared memory between real processes: who gets it, and what a kill leaves. */
@Tag("slow")
class SharedMemoryIT {
  private static final String PROGRAM = Checkout.DISTRIBUTION.resolve("bin/hotverbs").toString();
  private static final String RING = "/memfd:hotverbs-ring";
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @TempDir Path folder;
  private final List<Process> started = new ArrayList<>();
  private final String bench = "rdma:bench send lat --warmup 0 -p " + freePort();

  SharedMemoryIT() throws IOException {}

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  @AfterEach
  void endProcesses() {
    started.forEach(Process::destroyForcibly);
  }

  private Program.Running start(List<String> first, String... rest) throws IOException {
    Program.Running running =
        Program.start(folder, Stream.concat(first.stream(), Stream.of(rest)).toList());
    started.add(running.process());
    return running;
  }

  private Program.Running serve(List<String> program, String afterwards) throws IOException {
    Program.Running server = start(program, "-c", bench + " --listen" + afterwards);
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                (Files.readString(server.out()) + Files.readString(server.err())).contains("port"));
    return server;
  }

  private Program call() throws Exception {
    return start(List.of(PROGRAM), "-c", bench + " -n 2000 127.0.0.1; rdma:devices soft0 --json")
        .finish()
        .succeeded();
  }

  private static long counter(Program run, String name) {
    Matcher found = Pattern.compile('"' + name + "\": (\\d+)").matcher(run.out());
    assertTrue(found.find(), run::toString);
    return Long.parseLong(found.group(1));
  }

  private static List<String> rings(Process process) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + process.pid() + "/maps")).stream()
        .filter(line -> line.contains(RING))
        .toList();
  }

  @Test
  void twoProcessesShareMemoryWithNoSetting() throws Exception {
    serve(List.of(PROGRAM), "");
    Program client = call();
    assertTrue(counter(client, "shm_sent_packets") > 1000, client::toString);
    assertEquals(0, counter(client, "shm_fallbacks"));
  }

  @Test
  void aKillLeavesNoNameAndNoFile() throws Exception {
    Process server = serve(List.of(PROGRAM), "").process();
    Process client = start(List.of(PROGRAM), "-c", bench + " -D 600 127.0.0.1").process();
    await().atMost(PATIENCE).until(() -> rings(server).size() == 2 && rings(client).size() == 2);
    // Memory that is in no folder goes with its last mapping.
    assertTrue(rings(server).stream().allMatch(line -> line.endsWith(RING + " (deleted)")));
    List<String> sockets = listeners(server);
    assertEquals(1, sockets.size());
    server.destroyForcibly().waitFor();
    assertFalse(Files.readString(Path.of("/proc/net/unix")).contains(sockets.get(0) + "\n"));
    assertEquals(1, client.waitFor());
  }

  /** Returns the names of the abstract sockets on which a process takes offers. */
  private static List<String> listeners(Process process) throws IOException {
    List<String> own = new ArrayList<>();
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + process.pid() + "/fd"))) {
      for (Path descriptor : descriptors.toList()) {
        try {
          own.add(Files.readSymbolicLink(descriptor).toString());
        } catch (IOException closedMeanwhile) {
          // It was no listener.
        }
      }
    }
    return Files.readAllLines(Path.of("/proc/net/unix")).stream()
        .filter(line -> line.contains("@hotverbs-soft/"))
        .map(line -> line.split(" +", -1))
        .filter(fields -> own.contains("socket:[" + fields[6] + "]"))
        .map(fields -> fields[7])
        .distinct()
        .toList();
  }

  @Test
  void usersWhomANamespaceCannotTellApartAreServedByUdp() throws Exception {
    Tier.requirePrograms("user namespace", "unshare");
    List<String> unmapped = List.of("unshare", "--user");
    Tier.require(
        "user namespace", start(unmapped, "true").finish().status() == 0, "leave to make one");
    Program.Running server =
        serve(List.of("unshare", "--user", PROGRAM), "; rdma:devices soft0 --json");
    assertEquals(0, counter(call(), "shm_sent_packets"));
    Program served = server.finish();
    assertEquals(0, counter(served, "shm_sent_packets"));
    assertTrue(served.err().contains("it may belong to another user"), served::toString);
  }

  @Test
  void anotherUserIsServedByUdpAndIsNamed() throws Exception {
    List<String> other = new ArrayList<>();
    if (!System.getProperty("user.name").equals("root")) {
      other.addAll(List.of("sudo", "--non-interactive", "--preserve-env=JAVA_HOME"));
    }
    other.addAll(List.of("setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"));
    Tier.requirePrograms("second user", other.get(0), "setpriv");
    Tier.require("second user", start(other, "true").finish().status() == 0, "root, or sudo");
    start(
            List.of("sh", "-c", "cp -r \"$0\" copy && chmod -R a+rwX ."),
            Checkout.DISTRIBUTION.toString())
        .finish()
        .succeeded();
    // Its own files go where this user can delete them.
    other.addAll(
        List.of(
            "sh",
            "-c",
            "HOME=$(mktemp -d); unset XDG_CACHE_HOME; JAVA_OPTS=-Duser.home=$HOME"
                + " copy/bin/hotverbs \"$@\"; rm -r \"$HOME\"",
            "sh"));
    Program.Running server = serve(other, "; rdma:devices soft0 --json");
    for (Program end : List.of(call(), server.finish())) {
      assertEquals(0, counter(end, "shm_sent_packets"));
      assertTrue(counter(end, "shm_fallbacks") > 0, end::toString);
      assertTrue(end.err().contains("it belongs to another user"), end::toString);
    }
  }
}
