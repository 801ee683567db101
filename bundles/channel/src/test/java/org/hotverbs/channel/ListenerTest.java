package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.CLOSED;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.channel.internal.wire.ConnectionParameters;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Frames;
import org.hotverbs.channel.internal.wire.Introduction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ListenerTest extends Hosts {
  private void failOverAndExchange() throws InterruptedException {
    awaitWire("shm", client);
    long before = client.failovers();
    String device = client.device();
    clientHost.remove(device);
    client.send(message(1, 50_000), SOON);
    assertEquals(message(1, 50_000), server.receive(SOON));
    assertTrue(client.failovers() > before);
    clientHost.add(device, ANY_PORT);
  }

  @Test
  void aFilterRefusesByAddressAndEachAddressIsLoggedOnce() throws Exception {
    InetSocketAddress allowed = new InetSocketAddress("127.0.0.2", 0);
    open(options(), options().acceptFilter(peer -> peer.getAddress().equals(allowed.getAddress())));
    listener = servers.listen(0);
    try (Warnings warnings = new Warnings()) {
      for (int i = 0; i < 20; i++) {
        assertFails(UNAVAILABLE, "filter does not allow", this::connect);
      }
      InetSocketAddress other = new InetSocketAddress("127.0.0.3", 0);
      assertFails(
          UNAVAILABLE, "filter", () -> clients.connectAsync(listener.address(), other).get());
      await().until(() -> warnings.lines.size() >= 2);
      assertEquals(2, warnings.lines.size(), warnings.lines::toString);
      assertTrue(warnings.lines.get(0).contains("refused 127.0.0.1:"));
      assertTrue(warnings.lines.get(1).matches(".*refused 127.0.0.3:.*left out: 19.*"));
    }
    client = clients.connectAsync(listener.address(), allowed).get();
    server = listener.accept(SOON);
    assertEquals(client.localAddress(), server.peer());
    assertEquals(listener.address(), server.localAddress());
    failOverAndExchange();
  }

  @ParameterizedTest
  @CsvSource({"red, is wrong", ", it does not encrypt; give both ends the same secret.*"})
  void aCallerWithoutTheSecretIsLogged(String secret, String words) {
    open(secret == null ? options() : options().secret(secret), options().secret("blue"));
    try (Warnings warnings = new Warnings()) {
      assertFails(UNAVAILABLE, "secret", this::connect);
      await().until(() -> !warnings.lines.isEmpty());
      assertTrue(warnings.lines.get(0).matches(".*refused 127.0.0.1:.*" + words));
    }
  }

  @Test
  void aClosedListenerFreesItsPortAndItsChannelsStillFailOver() throws Exception {
    connect(options());
    listener.close();
    try (Listener next = servers.listen(listener.address())) {
      failOverAndExchange();
      failOverAndExchange();
      assertEquals(listener.address(), next.address());
    }
  }

  @Test
  void aNewListenerOnThePortCostsNoChannelThatIsResuming() throws Exception {
    open(options(), options());
    for (int round = 0; round < 10; round++) {
      listener = servers.listen(0);
      List<Channel> channels = new ArrayList<>();
      for (int i = 0; i < 20; i++) {
        connect();
        channels.add(client);
      }
      String device = client.device();
      clientHost.remove(device);
      listener.close();
      await()
          .ignoreExceptions()
          .pollInterval(Duration.ofMillis(1))
          .until(() -> servers.listen(listener.address()) != null);
      for (Channel channel : channels) {
        channel.send(message(1, 5), SOON);
        channel.close();
      }
      clientHost.add(device, ANY_PORT);
    }
  }

  @Test
  void callersThatLeaveAfterTheirHelloKeepNobodyOut() throws Exception {
    open(options(), options());
    try (Endpoint owner = Endpoint.open(serverHost, options().build());
        Warnings warnings = new Warnings()) {
      listener = servers.listen(ANY_PORT, List.of(owner));
      ByteBuffer frame = ByteBuffer.allocate(Frames.MAX_BYTES);
      for (int i = 0; i < 1100; i++) {
        try (SocketChannel caller = SocketChannel.open(listener.address())) {
          caller.read(frame.clear());
          caller.write(
              Frames.encode(
                      new Frame.Hello(
                          new UUID(0, i),
                          Frame.Purpose.OPEN,
                          new Introduction(
                              new ConnectionParameters(1 << 16, 1, 1000),
                              Introduction.Wish.AUTO,
                              false,
                              1,
                              i),
                          ANY_PORT,
                          ANY_PORT,
                          new byte[32],
                          new byte[32]),
                      frame.clear())
                  .flip());
          caller.read(frame.clear());
        }
      }
      connect();
      assertEquals(List.of(), warnings.lines);
    }
  }

  @Test
  void channelsAreDealtOutAmongDomainsAndResumeInTheirOwn() throws Exception {
    open(options(), options());
    try (Endpoint one = Endpoint.open(serverHost, options().maxMessageBytes(60_000).build());
        Endpoint other = Endpoint.open(serverHost, options().build())) {
      listener = servers.listen(ANY_PORT, List.of(one, other));
      for (Endpoint owner : List.of(one, other, one)) {
        connect();
        assertSame(owner, server.endpoint());
      }
      assertEquals(60_000, client.maxMessageBytes());
      listener.close();
      failOverAndExchange();
    }
  }

  @Test
  void connectingHasALimitOfItsOwn() throws Exception {
    open(options().connectTimeout(Duration.ofMillis(200)), options());
    try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      assertFails(
          UNAVAILABLE, "within 200 ms", () -> clients.connect("127.0.0.1", silent.getLocalPort()));
    }
  }

  @Test
  void closingAnEndpointGivesItsConnectsUp() throws Exception {
    open(options().timeout(Duration.ofDays(1)), options());
    try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      CompletableFuture<Channel> pending = clients.connectAsync("127.0.0.1", silent.getLocalPort());
      clients.close();
      assertFails(CLOSED, "was closed", pending::get);
    }
  }

  @Test
  void closingItsRdmaClosesADomain() throws Exception {
    connect(options());
    serverHost.close();
    assertEquals(Channel.State.CLOSED, server.state());
    assertFails(QUEUE_FAILED, "its Rdma closed", () -> client.receive(SOON));
    assertFails(CLOSED, "listener was closed", () -> listener.accept(SOON));
    assertEquals(listener.address(), clients.listen(listener.address()).address());
  }
}
