package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.hotverbs.manager.DeviceManager;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BudgetTest extends Hosts {
  private static final int MEBIBYTE = 1 << 20;

  private final List<Channel> senders = new ArrayList<>();
  private final List<Channel> receivers = new ArrayList<>();

  private void connect(int channels, long clientBudget, long serverBudget) throws Exception {
    clients = Domain.open(clientHost, clientBudget).createEndpoint(options().build());
    servers = Domain.open(serverHost, serverBudget).createEndpoint(options().build());
    for (int i = 0; i < channels; i++) {
      connect();
      senders.add(client);
      receivers.add(server);
    }
  }

  @AfterEach
  void abortAll() {
    senders.forEach(channel -> channel.abort("the test is over"));
  }

  private static long staged(DeviceManager host) {
    return regions(host).stream().mapToLong(Long::longValue).sum();
  }

  @Test
  void atTheBudgetSendersWaitAndGoOnWhenMessagesAreRead() throws Exception {
    connect(4, 8 * MEBIBYTE, 8 * MEBIBYTE);
    // One message is read ahead, and two fill the half of the budget that is for sending.
    for (int i = 0; i < 3; i++) {
      senders.get(i).send(message(i, 2 * MEBIBYTE), SOON);
    }
    ByteBuffer waiting = message(3, 2 * MEBIBYTE);
    assertFalse(client.trySend(waiting));
    assertFails(TIMEOUT, "memory budget", () -> client.send(waiting, BRIEFLY));
    if (!isOnTcp()) {
      await().until(() -> staged(clientHost) == 4 * MEBIBYTE && staged(serverHost) == 2 * MEBIBYTE);
    }
    client.send(message(9, 5), SOON);
    assertEquals(message(9, 5), server.receive(SOON));
    CompletableFuture<Void> sent = client.sendAsync(waiting, SOON);
    // In another order than they came, so each must get past the one that was read ahead.
    for (int i : new int[] {2, 3, 1, 0}) {
      assertEquals(message(i, 2 * MEBIBYTE), receivers.get(i).receive(SOON));
    }
    sent.get();
  }

  @Test
  void manyChannelsShareTheSmallestBudgetAndLoseNothing() throws Exception {
    connect(8, MEBIBYTE, MEBIBYTE);
    List<CompletableFuture<Void>> work = new ArrayList<>();
    for (int c = 0; c < senders.size(); c++) {
      Channel sender = senders.get(c);
      Channel receiver = receivers.get(c);
      work.add(
          inBackground(
              () -> {
                for (int i = 0; i < 300; i++) {
                  sender.send(i == 100 ? message(i, 3 * MEBIBYTE) : mixed(i), SOON);
                }
              }));
      work.add(
          inBackground(
              () -> {
                for (int i = 0; i < 300; i++) {
                  assertEquals(
                      i == 100 ? message(i, 3 * MEBIBYTE) : mixed(i), receiver.receive(SOON));
                }
              }));
    }
    work.forEach(CompletableFuture::join);
  }

  @Test
  void smallMessagesPastTheBudgetStayWithTheirSender() throws Exception {
    connect(1, 64 * MEBIBYTE, MEBIBYTE);
    for (int i = 0; i < 60; i++) {
      client.send(message(i, 4000), SOON);
    }
    assertFails(TIMEOUT, "did not take", () -> client.flush(Duration.ofMillis(200)));
    for (int i = 0; i < 60; i++) {
      assertEquals(message(i, 4000), server.receive(SOON));
    }
    client.flush(SOON);
  }

  @Test
  void messagesThatHandlersLeaveKeepNoOtherOut() throws Exception {
    connect(3, 64 * MEBIBYTE, 8 * MEBIBYTE);
    AtomicInteger announced = new AtomicInteger();
    for (int i = 0; i < 2; i++) {
      receivers.get(i).setHandler(paused -> announced.incrementAndGet());
      senders.get(i).send(message(i, 2 * MEBIBYTE), SOON);
    }
    while (announced.get() < 2) {
      servers.domain().progress(SOON);
    }
    client.send(message(2, 10_000), SOON);
    assertEquals(message(2, 10_000), server.receive(SOON));
    for (int i = 0; i < 2; i++) {
      assertEquals(message(i, 2 * MEBIBYTE), receivers.get(i).receive(SOON));
    }
  }

  @Test
  void aChannelThatFailsGivesBackWhatItCannotDeliver() throws Exception {
    connect(1, 64 * MEBIBYTE, 64 * MEBIBYTE);
    client.send(message(1, 10_000), SOON);
    server.receive(SOON);
    client.send(message(2, 200_000), SOON);
    client.abort("enough");
    assertFails(
        QUEUE_FAILED,
        "enough",
        () -> {
          while (server.receive(SOON) != null) {}
        });
    await().until(() -> staged(serverHost) == 0);
  }

  @Test
  void memoryForAMessageThatIsNeverSentGoesToOthers() throws Exception {
    connect(2, 4 * MEBIBYTE, 64 * MEBIBYTE);
    Channel fickle = senders.get(0);
    client.send(message(1, 2 * MEBIBYTE), SOON);
    client.send(message(2, 2 * MEBIBYTE), SOON); // It fills the share until the first is taken.
    AtomicBoolean writable = new AtomicBoolean();
    fickle.setHandler(
        new ChannelHandler() {
          @Override
          public void readable(Channel channel) {}

          @Override
          public void writable(Channel channel) {
            writable.set(true);
          }
        });
    assertFalse(fickle.trySend(message(3, 2 * MEBIBYTE)));
    assertTrue(fickle.trySend(message(4, 5)), "a short message does not undo the refusal");
    server.receive(SOON);
    server.receive(SOON);
    while (!writable.get()) {
      clients.domain().progress(SOON);
    }
    CompletableFuture<Void> sent = client.sendAsync(message(5, 10_000), SOON);
    await().pollInterval(BRIEFLY).until(() -> fickle.trySend(message(4, 5)) && sent.isDone());
    sent.get();
  }

  @Test
  void aTinyBudgetIsRefused() {
    assertThrows(IllegalArgumentException.class, () -> Domain.open(clientHost, 1000));
  }
}
