package org.hotverbs.shell;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.apache.felix.service.command.CommandSession;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.DeviceStatus;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.device.PortInfo;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CommandsTest {
  private final DeviceManager manager =
      DeviceManager.open(
          Settings.of(Map.of(Settings.SYSFS, "/nonexistent")), List.of(new SoftDriver()));

  @AfterEach
  void stop() {
    manager.close();
  }

  private String run(String name, String... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    TestCaller.run(
        manager, name, arguments, new PrintStream(out, true, StandardCharsets.UTF_8), System.err);
    return out.toString(StandardCharsets.UTF_8);
  }

  @Test
  void everyCommandHasHelpAndAGogoFunction() throws Exception {
    String component =
        Files.readString(Path.of("target/classes/OSGI-INF", GogoCommands.class.getName() + ".xml"));
    for (String name : Commands.names()) {
      assertTrue(run(name, "--help").startsWith("Usage: " + name), name);
      Commands.specOf(name)
          .args()
          .forEach(
              argument -> assertNotEquals(0, argument.description().length, argument.toString()));
      assertNotNull(GogoCommands.class.getMethod(name, CommandSession.class, String[].class));
      assertTrue(
          component.lines().anyMatch(line -> line.matches("(.*>)?\\s*" + name + "(<.*)?")), name);
    }
  }

  @Test
  void aDeviceThatGoesWhileItIsListedDoesNotFailTheList() {
    DeviceStatus listed = manager.status("soft0");
    PortInfo port = listed.info().ports().get(0);
    assertNotEquals(Map.of(), manager.counters(listed.info(), port));
    manager.remove("soft0");
    assertEquals(Map.of(), manager.counters(listed.info(), port));
    assertTrue(Documents.device(manager, listed, List.of()).toString().contains("soft0"));
  }

  @Test
  void resourcesNamesWhatIsOpen() {
    RdmaContext context = manager.device("soft0").open();
    QueuePair queuePair = context.createQueuePair(context.createCompletionQueue(64));
    queuePair.post(new ReceiveBatch().receive(1));
    assertEquals(
        "soft0 1 QUEUE_PAIR " + queuePair.number() + " UNCONNECTED 64 1 application",
        run("resources").lines().toList().get(3).replaceAll(" +", " "));
  }

  @Test
  void unbindAndBindShowInDevicesAndEvents() {
    assertTrue(run("unbind", "soft0").contains("soft0 has no driver: it was unbound"));
    assertTrue(run("bind", "soft0", "soft", "--json").contains("\"driver\": \"soft\""));
    assertEquals(
        List.of("ADDED", "BOUND", "UNBOUND", "BOUND"),
        run("events").lines().map(line -> line.split(" +", -1)[1]).toList());
  }

  @Test
  void followPrintsTheLogAndWhatComesAfter() throws InterruptedException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Thread follower =
        new Thread(
            new FutureTask<>(
                () ->
                    TestCaller.run(
                        manager,
                        "events",
                        new String[] {"--follow"},
                        new PrintStream(out, true, StandardCharsets.UTF_8),
                        System.err),
                true));
    follower.start();
    await().until(() -> out.toString(StandardCharsets.UTF_8).contains("BOUND"));
    manager.remove("soft0");
    await().until(() -> out.toString(StandardCharsets.UTF_8).contains("REMOVED"));
    follower.interrupt();
    follower.join();
  }

  @Test
  void aRefusalNamesTheChoicesAndKeepsTextAsText() {
    CommandFailed refusal =
        assertThrows(CommandFailed.class, () -> run("swap", "soft0", "no\033[2J"));
    assertEquals(
        "there is no driver no\\u001b[2J; those for soft0 are [soft]", refusal.getMessage());
    assertEquals(
        CommandFailed.WRONG_USAGE,
        assertThrows(CommandFailed.class, () -> run("soak", "--qps", "0")).status);
    assertEquals(
        CommandFailed.WRONG_USAGE,
        assertThrows(CommandFailed.class, () -> run("add", "x", "0.0.0.0")).status);
  }
}
