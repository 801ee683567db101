package org.hotverbs.channel;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Channels in JVMs with flags of their own. */
class OtherJvmsTest {
  private static void assertSucceeds(String scenario, String... flags) throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of(flags));
    command.addAll(
        List.of(
            "-cp", System.getProperty("java.class.path"), OtherJvmsTest.class.getName(), scenario));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, process.waitFor(), output);
  }

  @Test
  void aMessageThatTheHeapCannotHoldFailsItsFutureAndStaysQueued() throws Exception {
    assertSucceeds("small heap", "-Xmx40m", "-XX:MaxDirectMemorySize=400m");
  }

  /**
   * Each domain stays within its own budget, and all together would hold far more than the limit.
   */
  @ParameterizedTest
  @ValueSource(strings = {"never", "always"})
  void idleBuffersOfAnyDomainMakeWayInALimitedDirectMemory(String upgrade) throws Exception {
    assertSucceeds(upgrade, "-XX:MaxDirectMemorySize=48m");
  }

  @ParameterizedTest
  @CsvSource({"true, 127.0.0.1", "false, ::1"})
  void localhostReachesAListenerOfTheOtherFamily(
      boolean preferIpv6, String localhost, @TempDir Path folder) throws Exception {
    Path hosts = Files.writeString(folder.resolve("hosts"), localhost + " localhost\n");
    assertSucceeds(
        "localhost",
        "-Djava.net.preferIPv6Addresses=" + preferIpv6,
        "-Djdk.net.hosts.file=" + hosts);
  }

  public static void main(String[] args) throws Exception {
    try (DeviceManager host = Hosts.host(args[0].equals("never") ? "never" : "always");
        Endpoint endpoint =
            Endpoint.open(host, ChannelOptions.builder().timeout(Hosts.SOON).build())) {
      Listener listener = endpoint.listen(0);
      Channel client = endpoint.connect("localhost", listener.address().getPort());
      Channel server = listener.accept(Hosts.SOON);
      switch (args[0]) {
        case "small heap" -> overfillTheHeap(client, server);
        case "localhost" ->
            assertTrue(
                endpoint
                    .check(
                        InetSocketAddress.createUnresolved(
                            "localhost", listener.address().getPort()))
                    .stream()
                    .allMatch(PathStep::passed));
        default -> sendOnceFromEachOfManyDomains(host, listener);
      }
    }
  }

  private static void overfillTheHeap(Channel client, Channel server) throws Exception {
    ByteBuffer large = ByteBuffer.allocateDirect(48 << 20);
    CompletableFuture<ByteBuffer> received = server.receiveAsync(Hosts.SOON);
    client.send(large, Hosts.SOON);
    Hosts.assertFails(
        RdmaException.Kind.EXHAUSTED, "-Xmx", () -> received.get(1, TimeUnit.MINUTES));
    assertEquals(48 << 20, server.receive(large.clear(), Hosts.SOON));
  }

  private static void sendOnceFromEachOfManyDomains(DeviceManager host, Listener listener)
      throws Exception {
    ByteBuffer message = Hosts.message(1, 10 << 20);
    for (int i = 0; i < 8; i++) {
      Endpoint.open(host).connect(listener.address()).send(message.clear(), Hosts.SOON);
      assertEquals(message.clear(), listener.accept(Hosts.SOON).receive(Hosts.SOON));
    }
  }
}
