package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.CLOSED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.hotverbs.rdma.RdmaException;
import org.junit.jupiter.api.Test;

class WaitingTest extends Hosts {
  private final CompletableFuture<Exception> ending = new CompletableFuture<>();

  private static boolean sleepsOnTheDevice(Thread thread) {
    return Arrays.stream(thread.getStackTrace())
        .anyMatch(frame -> frame.getMethodName().equals("awaitReady"));
  }

  /** Returns a receiving thread once it has the device to itself, which may take some messages. */
  private Thread leader() {
    Thread thread =
        new Thread(
            () -> {
              try {
                while (server.receive(SOON) != null) {}
              } catch (InterruptedException | RdmaException e) {
                ending.complete(e);
              }
            });
    thread.start();
    await()
        .until(
            () -> {
              boolean leads = sleepsOnTheDevice(thread);
              if (!leads) {
                client.send(message(0, 0), SOON);
              }
              return leads;
            });
    return thread;
  }

  @Test
  void aWaiterSleepsOnTheDeviceUntilItIsInterrupted() throws Exception {
    connect(options());
    leader().interrupt();
    assertInstanceOf(InterruptedException.class, ending.get());
    client.send(message(1, 5), SOON);
    client.flush(SOON); // The domain's own thread has taken over.
  }

  @Test
  void aWaiterOnTheDeviceIsWokenByAClose() throws Exception {
    connect(options());
    leader();
    server.abort("enough");
    assertEquals(CLOSED, assertInstanceOf(RdmaException.class, ending.get()).kind());
  }

  @Test
  void aWaiterOnTheDeviceServesOtherChannelsToo() throws Exception {
    connect(options());
    Thread leader = leader();
    Channel other = clients.connect(listener.address());
    Channel otherPeer = listener.accept(SOON);
    other.send(message(1, 50_000), SOON);
    assertEquals(message(1, 50_000), otherPeer.receive(SOON));
    leader.interrupt();
  }

  @Test
  void virtualThreadsDoNotHoldTheirCarriers() throws Exception {
    assumeTrue(Runtime.version().feature() >= 21, "virtual threads came with JDK 21");
    ExecutorService virtual =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    open(options(), options());
    listener = servers.listen(0);
    // Each has a device to itself, so each would sleep on it if it were a platform thread.
    List<Endpoint> endpoints = new ArrayList<>();
    List<Future<ByteBuffer>> received = new ArrayList<>();
    List<Channel> peers = new ArrayList<>();
    for (int i = 0; i <= Runtime.getRuntime().availableProcessors(); i++) {
      endpoints.add(Endpoint.open(clientHost, options().build()));
      Channel channel = endpoints.get(i).connect(listener.address());
      peers.add(listener.accept(SOON));
      received.add(virtual.submit(() -> channel.receive(SOON)));
    }
    virtual.submit(() -> peers.forEach(peer -> peer.trySend(message(1, 5)))).get();
    for (var each : received) {
      assertEquals(message(1, 5), each.get());
    }
    endpoints.forEach(Endpoint::close);
    virtual.shutdown();
  }
}
