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
import org.hotverbs.manager.Resource;
import org.hotverbs.rdma.FabricOptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each host has a NIC and a software device. */
class FallbackTest extends Hosts {
  private static final FabricOptions QUICK_RETURN =
      FabricOptions.builder().returnDelay(Duration.ofMillis(100)).build();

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
    assertEquals("soft0", channel.device());
    assertTrue(channel.fallback().orElseThrow().contains(cause), channel.fallback()::toString);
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
      assertFellBack(server, "the peer says: soft1 (127.0.0.1) to soft1 (127.0.0.1): raise ulimit");
      assertEquals(before + 2, Domain.fallbacks());
      await()
          .until(() -> warnings.lines.stream().filter(it -> it.contains("ulimit -l")).count() == 2);
    }
  }

  @Test
  void eachEndLearnsWhyTheListenersNicIsOut() throws Exception {
    serverNic.down = true;
    connect(options());
    assertFellBack(client, "the peer says: port 1 of soft1 is down");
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
        UNAVAILABLE, "raise ulimit -l | here, software devices are forbidden", this::connect);
    clients.close();
    servers.close();
    listener = null;
    open(options(), strict);
    assertFails(UNAVAILABLE, "there, software devices are forbidden", this::connect);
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
    assertEquals(2, client.failovers());
  }

  @Test
  void aNicThatWorksOnlyAtTimesIsNotReturnedTo() throws Exception {
    clientNic.lacksMemory = attempt -> attempt % 3 == 1;
    connect(options().fabric(QUICK_RETURN));
    await().atMost(SOON).until(() -> clientNic.opens.get() > 10);
    assertEquals(0, client.failovers());
    clientNic.down = true;
    await() // Trials leave nothing open, so they hold no locked memory.
        .atMost(SOON)
        .until(
            () ->
                serverHost.resources().stream()
                    .map(Resource::device)
                    .noneMatch(PretendNic.NAME::equals));
  }

  @Test
  void manyChannelsShareTheirTrialsAndAllMove() throws Exception {
    serverNic.down = true;
    open(options().fabric(QUICK_RETURN), options());
    List<Channel> all = new ArrayList<>();
    for (int i = 0; i < 150; i++) {
      connect();
      all.addAll(List.of(client, server));
    }
    serverNic.down = false;
    await()
        .atMost(SOON)
        .until(() -> all.stream().allMatch(channel -> channel.device().equals(PretendNic.NAME)));
    assertTrue(clientNic.opens.get() < 10, clientNic.opens::toString);
  }
}
