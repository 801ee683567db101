package org.hotverbs.kernel.guest;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonElement;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import org.hotverbs.kernel.Program;
import org.hotverbs.manager.Settings;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * Replaces the driver of rxe0 by every route while the C ibv_rc_pingpong plays against it from
 * rxe1. The tests share one Felix.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SwapRoutesInGuest {
  private static final int ITERATIONS = 1000;
  private static final int GRACE_MILLIS = 15_000;
  private static final Path RXE_JAR = Distribution.HOME.resolve("bundles/hotverbs-driver-rxe.jar");

  private Path deploy;
  private Shell shell;
  private int port = 18530;

  @BeforeAll
  void start(@TempDir Path folder) {
    deploy = folder;
    Map<String, String> settings = new HashMap<>(Managers.SETTINGS);
    settings.put(Settings.GRACE_MILLIS, Integer.toString(GRACE_MILLIS));
    shell = new Shell(settings, deploy);
    // Otherwise rxe1 would keep old copies of the driver installed.
    shell.run("rdma:unbind rxe1");
    shell.background("rdma:events --follow");
    shell.expect(0, "UNBOUND +rxe1");
  }

  @BeforeEach
  void awaitBothDrivers() {
    await()
        .atMost(DriverRig.PATIENCE)
        .ignoreExceptions()
        .until(() -> bundleOf("rxe") != bundleOf("verbs"));
  }

  @AfterAll
  void stop() {
    shell.close();
  }

  @Test
  void swapToAJar() {
    duringOneRun(
        () -> {
          long old = bundleOf("rxe");
          step("rdma:swap rxe0 " + RXE_JAR, swapped("rxe", "rxe"));
          assertNotEquals(old, bundleOf("rxe"));
        });
  }

  @Test
  void swapToAFreshCopy() {
    duringOneRun(
        () -> {
          long old = bundleOf("rxe");
          step("rdma:swap rxe0 rxe", swapped("rxe", "rxe"));
          assertNotEquals(old, bundleOf("rxe"));
        });
  }

  @Test
  void swapToVerbsAndBack() {
    duringOneRun(
        () -> step("rdma:swap rxe0 verbs", swapped("rxe", "verbs")),
        () -> step("rdma:swap rxe0 rxe", swapped("verbs", "rxe")));
  }

  @Test
  void updateAndRefreshTheDriver() {
    long bundle = bundleOf("rxe");
    duringOneRun(
        () -> step("felix:update " + bundle, swapped("verbs", "rxe")),
        () -> step("felix:refresh " + bundle, swapped("verbs", "rxe")));
  }

  @Test
  void updateAndRefreshTheBindingUnderBothDrivers() {
    duringOneRun(
        () ->
            step(
                "felix:update org.hotverbs.ibverbs; felix:refresh org.hotverbs.ibverbs",
                "(?s)SUSPENDED +rxe0.*" + swapped("(verbs|no driver)", "rxe")));
  }

  @Test
  void stopHandsToVerbsAtOnceAndStartTakesBack() {
    long bundle = bundleOf("rxe");
    duringOneRun(
        () -> step("felix:stop " + bundle, swapped("rxe", "verbs")),
        () -> step("felix:start " + bundle, swapped("verbs", "rxe")));
  }

  @Test
  void withNoDriverLeftCallsWaitForOneToStart() {
    long bundle = bundleOf("rxe");
    long verbs = bundleOf("verbs");
    duringOneRun(
        () -> {
          step("felix:stop " + verbs + " " + bundle, "SUSPENDED +rxe0");
          await()
              .atMost(Duration.ofMillis(GRACE_MILLIS))
              .pollInterval(Duration.ofSeconds(1))
              .until(new Standstill());
          step("felix:start " + bundle + " " + verbs, swapped("no driver", "rxe"));
        });
  }

  @Test
  @Order(Order.DEFAULT + 1) // It leaves two builds of the driver installed.
  void aNewerJarDroppedInDeploy(@TempDir Path folder) throws IOException {
    Path newer = Files.copy(RXE_JAR, folder.resolve("rxe.jar"));
    try (FileSystem jar = FileSystems.newFileSystem(newer)) {
      Path manifest = jar.getPath(JarFile.MANIFEST_NAME);
      Files.writeString(
          manifest,
          Files.readString(manifest).replaceFirst("Bundle-Version: .*", "Bundle-Version: 99.0.0"));
    }
    duringOneRun(
        () -> {
          int mark = shell.mark();
          assertDoesNotThrow(() -> Files.move(newer, deploy.resolve("rxe.jar")));
          shell.expect(mark, swapped("rxe", "rxe 99.0.0"));
        });
  }

  @Test
  @Order(Order.DEFAULT + 2) // It leaves no driver.
  void withNoDriverADeviceCanBeDeletedAndTheGracePeriodEnds() {
    try (SpareDevice spare = new SpareDevice();
        Program server = CPingpong.server(++port, Integer.MAX_VALUE)) {
      int mark = shell.mark();
      spare.plugIn();
      shell.expect(mark, " BOUND +spare");
      String drivers =
          shell.json("rdma:drivers").getAsJsonArray().asList().stream()
              .map(driver -> driver.getAsJsonObject().get("bundle").toString())
              .collect(Collectors.joining(" "));
      shell.background(
          "rdma:pingpong -d rxe0 -n " + Integer.MAX_VALUE + " -p " + port + " 127.0.0.1");
      awaitTraffic();
      shell.run("felix:stop " + drivers);
      shell.expect(mark, "SUSPENDED +spare");
      System.out.println("deleting a suspended device took " + spare.unplug().toMillis() + " ms");
      shell.expect(mark, "UNBOUND +spare: spare was removed");

      shell.expect(mark, "UNBOUND +rxe0: .*none took over within " + GRACE_MILLIS + " ms");
      shell.expect(mark, "hotverbs: .*none took over");
      assertTrue(server.isAlive(), server::toString);
    }
  }

  /** Takes the steps inside one run: messages flow before and after each, and both ends finish. */
  private void duringOneRun(Runnable... steps) {
    int mark = shell.mark();
    try (Program server = CPingpong.server(++port, ITERATIONS)) {
      // On so slow a wire the run outlasts the steps, and yet takes no processor from them.
      Program.run("tc qdisc add dev lab1 root netem delay 50ms");
      try {
        shell.background("rdma:pingpong -d rxe0 -n " + ITERATIONS + " -p " + port + " 127.0.0.1");
        awaitTraffic();
        for (Runnable step : steps) {
          step.run();
          awaitTraffic();
        }
        assertTrue(server.isAlive(), server::toString);
      } finally {
        Program.run("tc qdisc delete dev lab1 root");
      }
      CPingpong.assertCompletes(server, ITERATIONS);
    }
    shell.expect(mark, ITERATIONS + " iters in");
    assertFalse(shell.since(mark).contains("FAILED"), shell.since(mark));
  }

  private void step(String command, String event) {
    int mark = shell.mark();
    shell.run(command);
    shell.expect(mark, event);
  }

  private static String swapped(String from, String to) {
    return "SWAPPED +rxe0: from " + from + " [^\n]*to " + to + " ";
  }

  private long bundleOf(String name) {
    return shell.json("rdma:drivers").getAsJsonArray().asList().stream()
        .map(JsonElement::getAsJsonObject)
        .filter(driver -> driver.get("name").getAsString().equals(name))
        .findFirst()
        .orElseThrow()
        .get("bundle")
        .getAsLong();
  }

  private static void awaitTraffic() {
    long before = messagesSent();
    await().atMost(DriverRig.PATIENCE).until(() -> messagesSent() >= before + 3);
  }

  /** Counts the sends that rxe0 has completed. */
  private static long messagesSent() {
    return Long.parseLong(
        assertDoesNotThrow(() -> DriverRig.sysfs("rxe0", "ports/1/hw_counters/rdma_sends")));
  }

  /** Holds when nothing was sent since it was last asked. */
  private static final class Standstill implements Callable<Boolean> {
    private long last = -1;

    @Override
    public Boolean call() {
      long before = last;
      last = messagesSent();
      return last == before;
    }
  }
}
