package org.hotverbs.channel;

import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A channel's TCP connection, through a proxy. The limit for silence is a day, so no test passes by
 * waiting for it.
 */
class SessionTest extends Hosts {
  private Relay proxy;

  @BeforeEach
  void connectThroughAProxy() throws Exception {
    ChannelOptions.Builder patient = options().silenceTimeout(Duration.ofDays(1));
    open(patient, patient);
    proxy = throughRelay();
    connect();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConnectionThatIsClosedOrResetOnTheWayIsDialledAgain(boolean reset) throws Exception {
    for (int round = 0; round < 20; round++) {
      for (int i = 0; i < 10; i++) {
        client.send(mixed(10L * round + i), SOON);
      }
      if (reset) {
        proxy.reset();
      } else {
        proxy.hangUp();
      }
      for (int i = 0; i < 10; i++) {
        assertEquals(mixed(10L * round + i), server.receive(SOON));
      }
      server.send(message(round, 5), SOON);
      assertEquals(message(round, 5), client.receive(SOON));
    }
    assertEquals(21, proxy.connections.get());
  }

  @Test
  void aRedialThatReachesAnotherProcessFailsAtOnce() throws Exception {
    try (Endpoint other = Endpoint.open(serverHost)) {
      proxy.target = other.listen(0).address();
      proxy.hangUp();
      assertFails(QUEUE_FAILED, "another process", () -> client.receive(SOON));
      assertFails(QUEUE_FAILED, "did not dial again", () -> server.receive(SOON));
    }
  }

  @Test
  void aRedialThatTheProxyCannotPassOnFailsAtOnce() throws Exception {
    listener.close();
    proxy.hangUp();
    assertFails(QUEUE_FAILED, "the peer is gone", () -> client.receive(SOON));
  }

  @ParameterizedTest
  @ValueSource(ints = {4096, 65_536})
  void whatIsUnderWayGrowsWithTheRoundTrip(int length) throws Exception {
    proxy.delay = Duration.ofMillis(20);
    connect();

    AtomicLong received = new AtomicLong();
    CompletableFuture<Void> reader =
        inBackground(
            () -> {
              ByteBuffer into = ByteBuffer.allocate(length);
              while (server.receive(into.clear(), SOON) != Channel.END) {
                assertEquals(received.getAndIncrement(), into.getLong(0));
              }
            });
    ByteBuffer message = ByteBuffer.allocate(length);
    long deadline = System.nanoTime() + SOON.toNanos();
    long sent = 0;
    // At first, neither the credit nor the staging holds more than 512 KiB.
    for (; (sent - received.get()) * length < 2 << 20; sent++) {
      assertTrue(System.nanoTime() < deadline, "it stays small");
      client.send(message.clear().putLong(0, sent), SOON);
    }
    client.close();
    reader.get();
    assertEquals(sent, received.get());
  }

  @Test
  void aReaderThatTakesNothingIsGivenNoMore() throws Exception {
    proxy.delay = Duration.ofMillis(5);
    connect();
    assertFails(
        TIMEOUT,
        "too few messages",
        () -> {
          while (true) {
            client.send(message(1, 4092), Duration.ofMillis(300));
          }
        });
    assertEquals(64 * 4092, client.status().sentBytes());
  }
}
