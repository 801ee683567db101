package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.CLOSED;
import static org.hotverbs.rdma.RdmaException.Kind.FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class MessagesTest extends Hosts {
  @Test
  void messagesOfEverySizeArriveWhole() throws Exception {
    connect(options());
    for (int length :
        new int[] {
          0, 1, 3, 4, 8191, 8192, 8193, 65536, 1 << 20, (1 << 20) + 1, 20 << 20, 9000, 5
        }) {
      ByteBuffer sent = message(length, length);
      client.send(sent, SOON);
      assertFalse(sent.hasRemaining());
      assertEquals(sent.flip(), server.receive(SOON));
    }
  }

  @Test
  void bothEndsStreamAtOnceInOrder() throws Exception {
    connect(options().creditBytes(16384));
    List<CompletableFuture<Void>> work = new ArrayList<>();
    for (Channel end : List.of(client, server)) {
      work.add(
          inBackground(
              () -> {
                for (int i = 0; i < 5000; i++) {
                  end.send(mixed(i), SOON);
                }
              }));
      work.add(
          inBackground(
              () -> {
                for (int i = 0; i < 5000; i++) {
                  assertEquals(mixed(i), end.receive(SOON));
                }
              }));
    }
    work.forEach(CompletableFuture::join);
  }

  @Test
  void aSenderStopsAtItsCreditAndGoesOnWhenMessagesAreTaken() throws Exception {
    connect(options().creditBytes(16384));
    for (int i = 0; i < 16; i++) {
      assertTrue(client.trySend(message(i, 1020)));
    }
    client.flush(SOON);
    ByteBuffer refused = message(16, 1020);
    assertFalse(client.trySend(refused));
    assertFails(TIMEOUT, "too few messages", () -> client.send(refused, BRIEFLY));
    assertEquals(1020, refused.remaining());
    CompletableFuture<Void> waiting = client.sendAsync(refused, SOON);
    assertFalse(waiting.isDone());
    for (int i = 0; i <= 16; i++) {
      assertEquals(message(i, 1020), server.receive(SOON));
    }
    waiting.get();
  }

  @Test
  void aMessagePastThePeersLimitIsRefusedAtOnce() throws Exception {
    open(options(), options().maxMessageBytes(100));
    connect();
    assertTrue(
        assertThrows(IllegalArgumentException.class, () -> client.trySend(message(0, 101)))
            .getMessage()
            .contains("limit=100"));
    client.send(message(1, 100), SOON);
    assertEquals(message(1, 100), server.receive(SOON));
  }

  @Test
  void aMessageThatDoesNotFitStaysQueued() throws Exception {
    connect(options());
    client.send(message(1, 10), SOON);
    assertThrows(
        IllegalArgumentException.class, () -> server.receive(ByteBuffer.allocate(9), SOON));
    ByteBuffer into = ByteBuffer.allocate(12).position(2);
    assertEquals(10, server.poll(into));
    assertEquals(message(1, 10), into.flip().position(2));
    assertEquals(Channel.NONE, server.poll(into));
  }

  @Test
  void whatWasSentBeforeACloseArrivesAndThenTheEnd() throws Exception {
    connect(options());
    client.send(message(1, 10), SOON);
    client.send(message(2, 100_000), SOON);
    client.close();
    await().until(() -> server.state() == Channel.State.ENDED);
    assertEquals(message(1, 10), server.receive(SOON));
    assertEquals(message(2, 100_000), server.receive(SOON));
    assertNull(server.receive(SOON));
    assertEquals(Channel.END, server.poll(ByteBuffer.allocate(0)));
    assertFails(CLOSED, "closed the channel", () -> server.send(message(3, 1), SOON));
    assertFails(CLOSED, "was closed", () -> client.receive(SOON));
  }

  @Test
  void largeMessagesWithinTheCreditNeedNoReaderToBeDelivered() throws Exception {
    connect(options());
    for (int i = 0; i < 25; i++) {
      client.send(message(i, 9000), SOON);
    }
    client.close();
    for (int i = 0; i < 25; i++) {
      assertEquals(message(i, 9000), server.receive(SOON));
    }
  }

  @Test
  void aCallbackMayWaitForAnotherFutureOfItsChannel() throws Exception {
    connect(options());
    CompletableFuture<ByteBuffer> second =
        server
            .receiveAsync(SOON)
            .thenApply(
                first -> {
                  server.sendAsync(first, SOON).join();
                  return server.receiveAsync(SOON).join();
                });
    client.send(message(1, 10), SOON);
    assertEquals(message(1, 10), client.receive(SOON));
    client.send(message(2, 10), SOON);
    assertEquals(message(2, 10), second.get(30, TimeUnit.SECONDS));
  }

  @Test
  void aStuckCallbackPutsNoDeadlineOff() throws Exception {
    connect(options());
    Semaphore stuck = new Semaphore(0);
    CompletableFuture<Void> callback =
        server.receiveAsync(SOON).thenRun(stuck::acquireUninterruptibly);
    client.send(message(1, 10), SOON);
    await().until(stuck::hasQueuedThreads);
    assertFails(
        TIMEOUT, "no message came", () -> server.receiveAsync(BRIEFLY).get(30, TimeUnit.SECONDS));
    stuck.release();
    callback.join();
  }

  @Test
  void aCloseThatCannotDeliverSaysSo() throws Exception {
    open(options().timeout(Duration.ofSeconds(2)).connectTimeout(SOON), options());
    connect();
    client.send(message(1, 2 << 20), SOON);
    client.send(message(2, 2 << 20), SOON); // The peer has no room to read this one ahead.
    assertFails(TIMEOUT, "may not have arrived", client::close);
    assertEquals(message(1, 2 << 20), server.receive(SOON));
    assertFails(QUEUE_FAILED, "before all its messages were taken", () -> server.receive(SOON));
  }

  @Test
  void futuresThatEndEarlyLoseNoMessage() throws Exception {
    connect(options());
    assertFails(TIMEOUT, "no message came", () -> server.receive(BRIEFLY));
    assertFails(TIMEOUT, "no message came", () -> server.receiveAsync(BRIEFLY).get());
    assertTrue(server.receiveAsync(SOON).cancel(false));
    CompletableFuture<ByteBuffer> first = server.receiveAsync(SOON);
    CompletableFuture<ByteBuffer> second = server.receiveAsync(SOON);
    client.sendAsync(message(1, 50_000), SOON).get();
    client.sendAsync(message(2, 5), SOON).get();
    assertEquals(message(1, 50_000), first.get());
    assertEquals(message(2, 5), second.get());
    CompletableFuture<ByteBuffer> last = server.receiveAsync(SOON);
    client.close();
    assertNull(last.get());
  }

  @Test
  void aWaitEndsWithAnInterruptOrAClose() throws Exception {
    connect(options());
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, () -> server.receive(SOON));
    CompletableFuture<Void> waiter =
        inBackground(() -> assertFails(CLOSED, "was closed", () -> server.receive(SOON)));
    server.abort("enough\u001b[2J");
    waiter.get();
    assertFails(QUEUE_FAILED, "enough?[2J", () -> client.receive(SOON));
  }

  @Test
  void onlyWhatIsOnOfferCanBeRead() throws Exception {
    connect(options());
    int length = (3 << 20) + 7;
    Window window = client.offer(ByteBuffer.allocateDirect(length).put(message(1, length)).flip());
    client.send(message(0, 0), SOON);
    server.receive(SOON);
    Memory into = servers.domain().allocate(length);
    server.read(window.key(), 0, into, 0, length).get();
    assertEquals(message(1, length), into.buffer());
    assertFails(
        FAILED, "does not offer", () -> server.read(window.key(), 1, into, 0, length).get());
    assertFails(FAILED, "does not offer", () -> server.read(window.key() + 1, 0, into, 0, 1).get());
    window.close();
    client.send(message(2, 5), SOON);
    assertEquals(message(2, 5), server.receive(SOON));
    assertFails(FAILED, "does not offer", () -> server.read(window.key(), 0, into, 0, 1).get());
  }
}
