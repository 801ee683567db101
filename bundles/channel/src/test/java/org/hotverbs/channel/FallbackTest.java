package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.hotverbs.rdma.FabricOptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each host has a NIC and a software device. */
class FallbackTest extends Hosts {

  private PretendNic clientNic;
  private PretendNic serverNic;

  @BeforeEach
  void plugNicsIn() {
    clientNic = new PretendNic(clientHost);
    serverNic = new PretendNic(serverHost);
  }

  @Override
  void open(ChannelOptions.Builder clientOptions, ChannelOptions.Builder serverOptions) {
    clients = Endpoint.open(clientNic.rdma, clientOptions.build());
    servers = Endpoint.open(serverNic.rdma, serverOptions.build());
  }

  private static void assertFellBack(Channel channel, String cause) {
    await()
        .atMost(SOON)
        .untilAsserted(
            () -> {
              assertEquals("soft0", channel.device());
              assertTrue(
                  channel.fallback().orElse("").contains(cause), channel.fallback()::toString);
            });
  }

  @Test
  void aNicIsPreferredAndNothingIsSaid() throws Exception {
    try (Warnings warnings = new Warnings()) {
      connect(options());
      assertEquals(PretendNic.NAME, client.device());
      assertEquals(Optional.empty(), client.fallback());
      assertEquals(List.of(), warnings.lines);
    }
  }

  @Test
  void aNicThatCannotBeOpenedIsLoggedAndCountedAtBothEnds() throws Exception {
    clientNic.lacksMemory = attempt -> true;
    long before = Domain.fallbacks();
    try (Warnings warnings = new Warnings()) {
      connect(options());
      assertFellBack(client, "raise ulimit -l");
      assertFellBack(
          server, "the client says: soft1 (127.0.0.1) to soft1 (127.0.0.1): raise ulimit");
      assertEquals(before + 2, Domain.fallbacks());
      await()
          .until(() -> warnings.lines.stream().filter(it -> it.contains("ulimit -l")).count() == 2);
    }
  }

  @Test
  void eachEndLearnsWhyTheListenersNicIsOut() throws Exception {
    serverNic.down = true;
    connect(options());
    assertFellBack(client, "there, port 1 of soft1 is down");
    assertFellBack(server, "port 1 of soft1 is down");
  }

  @Test
  void choosingSoftwareByNameIsNoFallback() throws Exception {
    connect(options().devices("soft0", PretendNic.NAME));
    assertEquals("soft0", client.device());
    assertEquals(Optional.empty(), client.fallback());
    assertEquals(Optional.empty(), server.fallback());
  }

  @Test
  void eitherEndCanForbidIt() {
    clientNic.lacksMemory = attempt -> true;
    ChannelOptions.Builder strict =
        options().fabric(FabricOptions.builder().fallback(false).build());
    open(strict, options());
    assertFails(
        UNAVAILABLE, "raise ulimit -l | here, anything but a NIC is forbidden", this::connect);
    clients.close();
    servers.close();
    listener = null;
    open(options(), strict);
    assertFails(UNAVAILABLE, "there, anything but a NIC is forbidden", this::connect);
  }

  @Test
  void aGidIndexThatThePortLacksIsNamed() throws Exception {
    open(options().fabric(FabricOptions.builder().gidIndex(3).build()), options());
    connect();
    assertFellBack(client, "port 1 of soft1 has no GID at index 3");
  }

  @Test
  void aChannelLeavesALostNicAndComesBackWithEveryMessage() throws Exception {
    connect(options().fabric(QUICK_RETURN));
    clientHost.remove(PretendNic.NAME);
    long[] sent = {0};
    Work exchange =
        () -> {
          client.send(mixed(sent[0]), SOON);
          assertEquals(mixed(sent[0]++), server.receive(SOON));
        };
    exchange.run();
    assertFellBack(client, "soft1");
    clientHost.add(PretendNic.NAME, new InetSocketAddress("127.0.0.1", 0));
    await()
        .atMost(SOON)
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              exchange.run();
              return client.device().equals(PretendNic.NAME);
            });
    exchange.run();
    assertEquals(Optional.empty(), client.fallback());
    assertEquals(Optional.empty(), server.fallback());
    assertEquals(1, client.failovers());
  }

  @Test
  void aNicThatHasFailedIsLeftAloneForTheReturnDelay() throws Exception {
    connect(options());
    clientHost.remove(PretendNic.NAME);
    assertFellBack(client, PretendNic.NAME);
    int opens = clientNic.opens.get();
    clientHost.add(PretendNic.NAME, ANY_PORT);
    assertFellBack(client, "is back, and must stay well for 30000 ms");
    assertEquals(opens, clientNic.opens.get());
  }

  @Test
  void withNoSharedMemoryEitherTheChannelRunsOnTcpAndSaysWhy() throws Exception {
    clientHost.remove("soft0");
    clientNic.lacksMemory = attempt -> true;
    connect(options());
    assertEquals("tcp", client.device());
    assertTrue(
        client.fallback().orElseThrow().contains("raise ulimit -l"), client.fallback()::toString);
    assertEquals(client.fallback().orElseThrow(), client.status().reason());
  }

  @Test
  void memoryThatTheNicRefusesMovesTheChannelAndFailsNoCall() throws Exception {
    clientHost.remove("soft0");
    connect(options());
    clientNic.registersOnlyPackets = true;
    client.send(message(1, 100_000), SOON);
    assertEquals(message(1, 100_000), server.receive(SOON));
    assertEquals("tcp", client.device());
    assertTrue(client.status().lastError().contains("raise ulimit -l"), client.status()::toString);
  }

  @Test
  void manyChannelsAllMoveToANicThatComesUp() throws Exception {
    serverNic.down = true;
    open(options().fabric(QUICK_RETURN), options());
    List<Channel> all = new ArrayList<>();
    for (int i = 0; i < 150; i++) {
      connect();
      all.addAll(List.of(client, server));
    }
    serverNic.down = false;
    serverHost.add("soft2", ANY_PORT); // Any event has the ports looked at.

    await()
        .atMost(SOON)
        .until(() -> all.stream().allMatch(channel -> channel.device().equals(PretendNic.NAME)));
    assertTrue(clientNic.opens.get() < 10, clientNic.opens::toString);
  }
}
