package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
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
    await().until(() -> staged(clientHost) == 4 * MEBIBYTE && staged(serverHost) == 2 * MEBIBYTE);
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
  void aTinyBudgetIsRefused() {
    assertThrows(IllegalArgumentException.class, () -> Domain.open(clientHost, 1000));
  }
}
