package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.hotverbs.driver.soft.SoftDriver;
import org.hotverbs.manager.DeviceManager;
import org.hotverbs.manager.Settings;
import org.hotverbs.rdma.FabricOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** When a channel leaves TCP, and when it must not. The hosts have their default settings. */
class UpgradeTest extends Hosts {
  private long exchanged;

  @Override
  String upgrade() {
    return "auto";
  }

  private ChannelOptions.Builder with(FabricOptions.Upgrade upgrade) {
    return options().fabric(FabricOptions.builder().upgrade(upgrade).build());
  }

  private void exchange() throws InterruptedException {
    client.send(mixed(exchanged), SOON);
    server.send(server.receive(SOON), SOON);
    assertEquals(mixed(exchanged++), client.receive(SOON));
  }

  private void exchangeUntil(BooleanSupplier done) {
    await()
        .atMost(SOON)
        .pollInterval(Duration.ofMillis(1))
        .until(
            () -> {
              exchange();
              return done.getAsBoolean();
            });
  }

  private void assertStaysOnTcpBecause(TcpCause cause, String words) throws InterruptedException {
    for (int i = 0; i < 100; i++) {
      exchange();
    }
    exchangeUntil(
        () ->
            Stream.of(client, server)
                .allMatch(end -> String.valueOf(end.status().reason()).contains(words)));
    assertEquals(List.of("tcp", "tcp"), List.of(client.status().wire(), server.device()));
    assertEquals(
        List.of(cause, cause), List.of(client.status().tcpCause(), server.status().tcpCause()));
  }

  @Test
  void aQuietChannelOpensNoDevice() throws Exception {
    connect(options());
    exchange();
    assertEquals(List.of("tcp", "tcp"), List.of(client.status().wire(), server.status().wire()));
    assertTrue(server.status().reason().contains("not been busy"));
    assertEquals(List.of(), clientHost.resources());
    assertEquals(List.of(), serverHost.resources());
  }

  @Test
  void aBusyChannelMovesLeavesALostDeviceAndReturnsToIt() throws Exception {
    clientHost.remove("soft1");
    connect(options());
    InetSocketAddress first = server.peer();
    exchangeUntil(() -> "shm".equals(server.status().wire()));
    assertNull(client.status().reason());
    assertEquals(0, client.failovers());

    clientHost.remove("soft0");
    assertStaysOnTcpBecause(TcpCause.NO_ROUTE, "neither end has an active RDMA NIC");
    clientHost.add("soft0", ANY_PORT);
    exchangeUntil(() -> "shm".equals(server.status().wire()));
    assertEquals(List.of(1L, 1L), List.of(client.failovers(), server.failovers()));
    assertEquals(first, server.peer(), "nothing was dialled");
    assertEquals(Optional.empty(), client.fallback(), "there was no NIC to pass over");
  }

  @ParameterizedTest
  @CsvSource({"ALWAYS, AUTO", "AUTO, ALWAYS"})
  void eitherEndCanHaveItMoveFirst(FabricOptions.Upgrade atClient, FabricOptions.Upgrade atServer)
      throws Exception {
    open(with(atClient), with(atServer));
    connect();
    assertEquals(List.of("soft0", "soft0"), List.of(client.device(), server.device()));
  }

  @ParameterizedTest
  @CsvSource({"NEVER, ALWAYS, client", "AUTO, NEVER, listener"})
  void eitherEndCanKeepItOnTcp(
      FabricOptions.Upgrade atClient, FabricOptions.Upgrade atServer, String who) throws Exception {
    open(with(atClient), with(atServer));
    connect();
    assertStaysOnTcpBecause(TcpCause.SETTING, "set to never at the " + who);
    assertEquals(List.of(), serverHost.resources());
  }

  @Test
  void aDemandThatThePeerWillNotMeetFailsTheConnect() {
    open(options().devices("soft0"), with(FabricOptions.Upgrade.NEVER));
    assertFails(UNAVAILABLE, "set to never at the listener", this::connect);
  }

  @ParameterizedTest
  @CsvSource({"false, false", "true, false", "false, true"})
  void nothingGoesAroundAProxy(boolean clientAllows, boolean serverAllows) throws Exception {
    open(allowingBypass(clientAllows), allowingBypass(serverAllows));
    Relay proxy = throughRelay();
    connect();
    client.send(StandardCharsets.US_ASCII.encode("for the proxy's eyes"), SOON);
    server.receive(SOON);
    assertTrue(proxy.transcript().contains("for the proxy's eyes"));
    assertStaysOnTcpBecause(TcpCause.PROXY, "hotverbs.upgrade.bypass=true");
    assertEquals(List.of(), serverHost.resources());
  }

  @Test
  void notEvenADemandGoesAroundAProxy() throws Exception {
    open(options().devices("soft0"), options());
    throughRelay();
    assertFails(UNAVAILABLE, "hotverbs.upgrade.bypass=true", this::connect);
  }

  @Test
  void bothEndsTogetherCanAllowIt() throws Exception {
    open(allowingBypass(true), allowingBypass(true));
    Relay proxy = throughRelay();
    connect();
    assertEquals("soft0", client.device());
    proxy.reset();
    exchangeUntil(() -> client.failovers() > 0 && client.device().equals("soft0"));
  }

  @Test
  void aSoftwareDeviceRunsOverUdpOnlyIfItIsNamed() throws Exception {
    clientHost.close();
    clientHost =
        DeviceManager.open(
            Settings.of(Map.of(Settings.SYSFS, "/nonexistent")),
            List.of(new SoftDriver(Map.of("hotverbs.shm", "false"))));
    serverHost.remove("soft1");
    connect(options());
    assertStaysOnTcpBecause(TcpCause.FAULT, "share no memory");

    client =
        clients
            .domain()
            .createEndpoint(options().devices("soft0").build())
            .connect(listener.address());
    server = listener.accept(SOON);
    exchange();
    assertEquals("udp", client.status().wire());
  }

  @Test
  void aCheckSaysThatAChannelStaysOnTcpAndFindsNoFaultInThat() throws Exception {
    clientHost.remove("soft0");
    clientHost.remove("soft1");
    open(options(), options());
    List<PathStep> steps = clients.check(servers.listen(0).address());
    assertTrue(steps.stream().allMatch(PathStep::passed), steps::toString);
    assertTrue(
        steps.get(steps.size() - 1).detail().startsWith("a channel stays on TCP: neither end"),
        steps::toString);
  }

  @Test
  void aCheckLearnsNothingOfAListenerThatRejectsIt() throws Exception {
    open(options(), options());
    listener = servers.listen(ANY_PORT, request -> request.reject("members only"), null);
    List<PathStep> steps = clients.check(listener.address());
    assertTrue(steps.get(steps.size() - 1).detail().contains("members only"), steps::toString);
    assertFalse(steps.toString().contains("soft"), steps::toString);
    assertEquals(List.of(), serverHost.resources());
  }

  @Test
  void aCheckThatIsAcceptedProbesAndOpensNoChannel() throws Exception {
    open(options(), options());
    CompletableFuture<CompletableFuture<Channel>> accepted = new CompletableFuture<>();
    listener =
        servers.listen(ANY_PORT, request -> accepted.complete(request.accept(servers)), null);
    assertTrue(
        clients.check(listener.address()).stream()
            .anyMatch(step -> step.kind() == PathStep.Kind.FULL_PACKETS && step.passed()));
    assertFails(UNAVAILABLE, "only checked the way", accepted.get()::get);
  }

  private ChannelOptions.Builder allowingBypass(boolean allowed) {
    return options()
        .fabric(
            FabricOptions.builder().upgrade(FabricOptions.Upgrade.ALWAYS).bypass(allowed).build());
  }
}
