package org.hotverbs.channel;

import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.rdma.FabricOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectingTest extends Hosts {
  @Test
  void futuresConnectAndAccept() throws Exception {
    open(options(), options());
    listener = servers.listen(0);
    assertTrue(listener.address().getAddress().isLoopbackAddress());
    assertFails(TIMEOUT, "no channel came", () -> listener.accept(BRIEFLY));
    assertFails(TIMEOUT, "no channel came", () -> listener.acceptAsync(BRIEFLY).get());
    CompletableFuture<Channel> accepted = listener.acceptAsync(SOON);
    client = clients.connectAsync("localhost", listener.address().getPort()).get();
    client.send(message(1, 5), SOON);
    assertEquals(message(1, 5), accepted.get().receive(SOON));
  }

  @Test
  void aClosedListenerFreesItsPort() {
    open(options(), options());
    listener = servers.listen(0);
    assertFails(UNAVAILABLE, "a free port", () -> servers.listen(listener.address()));
    listener.close();
    assertFails(
        UNAVAILABLE,
        "nothing listens",
        () -> clients.connect("127.0.0.1", listener.address().getPort()));
    assertEquals(listener.address(), servers.listen(listener.address()).address());
  }

  @ParameterizedTest
  @CsvSource({"red, blue, is wrong", ", blue, none was given", "red, , has no secret"})
  void bothEndsMustKnowTheSecret(String given, String needed, String words) {
    open(
        given == null ? options() : options().secret(given),
        needed == null ? options() : options().secret(needed));
    assertFails(UNAVAILABLE, words, this::connect);
  }

  @Test
  void theSecretDoesNotCrossTheWire() throws Exception {
    open(options().secret("open sesame"), options().secret("open sesame"));
    listener = servers.listen(0);
    try (Relay relay = new Relay(listener.address())) {
      client = clients.connect("127.0.0.1", relay.port());
      assertTrue(relay.transcript().contains("HVCH"));
      assertFalse(relay.transcript().contains("sesame"));
    }
  }

  @Test
  void withNoCommonDeviceTheErrorListsBothSides() {
    open(options().devices("mlx5_0"), options());
    assertFails(UNAVAILABLE, "soft1 (127.0.0.1)] | here, only [mlx5_0] may be used", this::connect);
  }

  @ParameterizedTest
  @CsvSource({"256, 4096", "4096, 256"})
  void oneEndsMtuHoldsForBoth(int clientMtu, int serverMtu) throws Exception {
    open(
        options().fabric(FabricOptions.builder().mtu(clientMtu).build()),
        options().fabric(FabricOptions.builder().mtu(serverMtu).build()));
    connect();
    for (Channel sender : List.of(client, server)) {
      sender.send(message(1, 256 * 400), SOON);
      assertEquals(message(1, 256 * 400), (sender == client ? server : client).receive(SOON));
    }
    assertTrue(clientHost.device("soft0").counters(1).get("received_packets") >= 400);
    assertTrue(serverHost.device("soft0").counters(1).get("received_packets") >= 400);
    assertEquals(0, client.failovers());
  }

  @Test
  void anotherServiceIsToldFromAChannel() throws Exception {
    open(options().timeout(Duration.ofSeconds(1)), options());
    try (ServerSocket other = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      CompletableFuture<Channel> answered = clients.connectAsync("127.0.0.1", other.getLocalPort());
      try (Socket socket = other.accept()) {
        socket.getOutputStream().write("SSH-2.0-OpenSSH\r\n".getBytes(StandardCharsets.US_ASCII));
        assertFails(UNAVAILABLE, "some other service", answered::get);
      }
      assertFails(
          UNAVAILABLE,
          "cannot connect to 127.0.0.1:",
          () -> clients.connect("127.0.0.1", other.getLocalPort()));
    }
  }

  @Test
  void silentStrangersKeepNobodyOut() throws Exception {
    open(options(), options());
    listener = servers.listen(0);
    List<Socket> strangers = new ArrayList<>();
    for (int i = 0; i < 1100; i++) {
      strangers.add(new Socket(listener.address().getAddress(), listener.address().getPort()));
    }
    connect();
    assertEquals(Channel.State.OPEN, server.state());
    for (Socket stranger : strangers) {
      stranger.close();
    }
  }
}
