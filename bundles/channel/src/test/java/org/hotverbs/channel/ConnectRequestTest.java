package org.hotverbs.channel;

import static org.hotverbs.rdma.RdmaException.Kind.CLOSED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.hotverbs.rdma.RdmaException.Kind.UNAVAILABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

class ConnectRequestTest extends Hosts {
  private final BlockingQueue<ConnectRequest> requests = new LinkedBlockingQueue<>();

  private void listen(ChannelOptions.Builder serverOptions) {
    open(options(), serverOptions);
    listener = servers.listen(ANY_PORT, requests::add, null);
  }

  private CompletableFuture<Channel> dial() {
    return clients.connectAsync(listener.address(), null);
  }

  @Test
  void theChannelLivesInTheChosenDomainAndOutlivesTheListenerAndItsDevice() throws Exception {
    listen(options());
    try (Endpoint owner = Endpoint.open(serverHost, options().maxMessageBytes(1000).build())) {
      CompletableFuture<Channel> dialling = dial();
      ConnectRequest request = requests.take();
      assertEquals(listener.address(), request.localAddress());
      assertFalse(dialling.isDone());
      server = request.accept(owner).get();
      client = dialling.get();
      assertSame(owner, server.endpoint());
      assertEquals(client.localAddress(), request.peer());
      assertEquals(1000, client.maxMessageBytes());
      assertFails(TIMEOUT, "no channel", () -> listener.accept(BRIEFLY));

      listener.close();
      clientHost.remove("soft0");
      client.send(message(1, 100), SOON);
      assertEquals(message(1, 100), server.receive(SOON));
      assertTrue(requests.isEmpty());
    }
  }

  @Test
  void aRejectedClientHearsWhy() throws Exception {
    listen(options());
    CompletableFuture<Channel> dialling = dial();
    ConnectRequest request = requests.take();
    request.reject("too busy");
    assertFails(UNAVAILABLE, "too busy", dialling::get);
    assertFails(UNAVAILABLE, "too busy", request.accept(servers)::get);
  }

  @Test
  void onlyTheFirstAnswerCounts() throws Exception {
    listen(options());
    CompletableFuture<Channel> dialling = dial();
    ConnectRequest request = requests.take();
    CompletableFuture<Channel> first = request.accept(servers);
    request.reject("too late");
    assertFails(UNAVAILABLE, "accepted before", request.accept(servers)::get);
    server = first.get();
    client = dialling.get();
    client.send(message(1, 100), SOON);
    assertEquals(message(1, 100), server.receive(SOON));
  }

  @Test
  void aRequestThatNobodyAnswersIsRejected() {
    // A JVM's first TLS handshake is slow, and must fit in.
    listen(options().connectTimeout(Duration.ofSeconds(encrypts() ? 5 : 1)));
    assertFails(UNAVAILABLE, "did not accept the channel in time", dial()::get);
  }

  @Test
  void closingTheListenerRejectsWhatWaits() throws Exception {
    listen(options());
    CompletableFuture<Channel> dialling = dial();
    ConnectRequest request = requests.take();
    listener.close();
    assertFails(UNAVAILABLE, "the listener was closed", dialling::get);
    assertFails(UNAVAILABLE, "the listener was closed", request.accept(servers)::get);
  }

  @Test
  void aClientThatHasLeftCannotBeAccepted() throws Exception {
    listen(options());
    CompletableFuture<Channel> dialling = dial();
    ConnectRequest request = requests.take();
    assertTrue(dialling.cancel(false));
    assertFails(UNAVAILABLE, "cannot accept", request.accept(servers)::get);
  }

  @Test
  void anOwnerThatIsClosedLeavesTheRequestOpen() throws Exception {
    listen(options());
    Endpoint closed = servers.domain().createEndpoint(options().build());
    closed.close();
    CompletableFuture<Channel> dialling = dial();
    ConnectRequest request = requests.take();
    assertFails(CLOSED, "closed", () -> request.accept(closed).get());
    server = request.accept(servers).get();
    client = dialling.get();
  }

  @Test
  void bothEndsLearnWhyThereIsNoRoute() throws Exception {
    listen(options().devices("nic9"));
    CompletableFuture<Channel> dialling = dial();
    String cause = isOnTcp() ? "set to never" : "nic9";
    assertFails(UNAVAILABLE, cause, requests.take().accept(servers)::get);
    assertFails(UNAVAILABLE, cause, dialling::get);
  }

  @Test
  void aClientWithoutTheSecretMakesNoRequest() {
    listen(options().secret("blue"));
    assertFails(UNAVAILABLE, "secret", dial()::get);
    assertTrue(requests.isEmpty());
  }
}
