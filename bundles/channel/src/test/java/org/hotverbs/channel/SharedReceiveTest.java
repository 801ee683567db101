package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.WRONG_STATE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.hotverbs.manager.Resource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharedReceiveTest extends Hosts {
  private final Arrivals batch = new Arrivals(1);
  private ArrivalQueue queue;
  private SharedReceiveContext context;
  private Memory memory;

  private void share(ChannelOptions.Builder options) throws InterruptedException {
    open(options(), options);
    queue = servers.domain().createArrivalQueue(16);
    context = servers.createSharedReceiveContext(queue);
    memory = servers.domain().allocate(1 << 20);
    connect();
  }

  private void send(int... lengths) throws InterruptedException {
    for (int length : lengths) {
      client.send(message(length, length), SOON);
    }
  }

  private String next() throws InterruptedException {
    assertEquals(1, queue.await(batch, SOON));
    return batch.kind(0)
        + " "
        + batch.id(0)
        + " "
        + batch.offset(0)
        + "+"
        + batch.length(0)
        + (batch.lost(0) > 0 ? " lost " + batch.lost(0) : "")
        + (batch.released(0) ? " released" : "");
  }

  private ByteBuffer landed() {
    return memory.buffer().slice(batch.offset(0), batch.length(0));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void messagesLandAtTheOffsetsThatLibfabricGives(boolean postFirst) throws Exception {
    share(options().minMultiReceive(64));
    if (postFirst) {
      context.postMulti(7, memory, 0, 256);
    }
    send(100, 92, 1, 7);
    client.flush(SOON);
    if (!postFirst) {
      context.postMulti(7, memory, 0, 256);
    }
    assertEquals(
        List.of("MESSAGE 7 0+100", "MESSAGE 7 100+92", "MESSAGE 7 192+1 released"),
        List.of(next(), next(), next()));
    assertEquals(message(92, 92), memory.buffer().slice(100, 92));
    assertSame(server, batch.channel(0));
    assertEquals(0, queue.poll(batch));
    assertEquals(1, context.earlyMessages());
  }

  @Test
  void channelsThatNobodyAcceptsAreNeitherRefusedNorCutByTheListener() throws Exception {
    share(options().minMultiReceive(0).earlyMessages(2000));
    for (int i = 0; i < 1030; i++) {
      try (Channel brief = clients.connect("127.0.0.1", listener.address().getPort())) {
        brief.send(message(i, 4), SOON);
      }
    }
    listener.close();
    context.postMulti(1, memory, 0, 1 << 20);
    int messages = 0;
    for (int i = 0; i < 2 * 1030; i++) {
      messages += next().startsWith("MESSAGE") ? 1 : 0;
    }
    assertEquals(1030, messages);
  }

  @Test
  void aMessageThatIsTooLongIsReportedAndTheNextIsWhole() throws Exception {
    share(options().minMultiReceive(64));
    context.postMulti(1, memory, 0, 256);
    context.post(2, memory, 1000, 20_000);
    context.post(3, memory, 30_000, 0);
    context.post(4, memory, 40_000, 50);
    send(100, 200, 50_000, 9000, 5);
    assertEquals(
        List.of(
            "MESSAGE 1 0+100",
            "TRUNCATED 1 100+156 lost 44 released",
            "TRUNCATED 2 1000+20000 lost 30000 released"),
        List.of(next(), next(), next()));
    assertEquals(message(50_000, 50_000).limit(20_000), landed());
    assertEquals(
        List.of("TRUNCATED 3 30000+0 lost 9000 released", "MESSAGE 4 40000+5 released"),
        List.of(next(), next()));
    assertEquals(0, memory.buffer().get(256));
    assertEquals(0, memory.buffer().get(21_000));
  }

  @Test
  void theMinimumIsInheritedAndAChangeAppliesToLaterPosts() throws Exception {
    share(options().minMultiReceive(200));
    assertEquals(200, context.minMultiReceive());
    context.postMulti(1, memory, 0, 256);
    servers.setMinMultiReceive(0);
    assertEquals(0, context.minMultiReceive());
    context.postMulti(2, memory, 256, 100);
    send(100, 100);
    assertEquals(List.of("MESSAGE 1 0+100 released", "MESSAGE 2 256+100"), List.of(next(), next()));
    assertTrue(context.cancel(2));
    assertFalse(context.cancel(2));
    assertEquals("CANCELLED 2 356+0 released", next());
  }

  @Test
  void aChannelsEndComesAfterItsMessages() throws Exception {
    share(options());
    assertFails(WRONG_STATE, "arrival queue", () -> server.receive(SOON));
    send(5);
    client.close();
    await().until(() -> server.state() == Channel.State.ENDED);
    context.post(1, memory, 0, 5);
    assertEquals(List.of("MESSAGE 1 0+5 released", "CHANNEL_ENDED 0 0+0"), List.of(next(), next()));
  }

  @Test
  void aHalfCloseComesAfterTheMessages() throws Exception {
    share(options());
    send(50_000);
    client.shutdownOutput();
    context.post(1, memory, 0, 50_000);
    assertEquals(
        List.of("MESSAGE 1 0+50000 released", "INPUT_ENDED 0 0+0"), List.of(next(), next()));
  }

  @Test
  void eachContextOfADomainReportsToItsOwnQueue() throws Exception {
    share(options());
    Endpoint other = servers.domain().createEndpoint(options().build());
    ArrivalQueue otherQueue = servers.domain().createArrivalQueue(4);
    other.createSharedReceiveContext(otherQueue).post(9, memory, 0, 5);
    Endpoint joined = servers.domain().createEndpoint(options().build());
    joined.bind(context);
    assertFails(WRONG_STATE, "one shared receive context", () -> joined.bind(context));
    assertThrows(
        IllegalArgumentException.class,
        () -> clients.domain().createEndpoint(options().build()).bind(context));
    context.post(8, memory, 10, 5);
    clients.connect("127.0.0.1", other.listen(0).address().getPort()).send(message(1, 5), SOON);
    clients.connect("127.0.0.1", joined.listen(0).address().getPort()).send(message(1, 4), SOON);
    assertEquals("MESSAGE 8 10+4 released", next());
    assertEquals(1, otherQueue.await(batch, SOON));
    assertEquals(9, batch.id(0));
    context.close();
    assertFails(QUEUE_FAILED, "context was closed", () -> client.receive(SOON));
  }

  @Test
  void aFullEarlyQueuePausesSendersAndLosesNothingThroughFailovers() throws Exception {
    share(options().earlyMessages(8).minMultiReceive(40_000));
    makeBreakable();
    Map<Channel, Integer> expected = new HashMap<>();
    List<CompletableFuture<Void>> senders = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      connect();
      Channel sender = client;
      senders.add(
          inBackground(
              () -> {
                for (int n = 0; n < 400; n++) {
                  sender.send(mixed(n), SOON);
                }
              }));
    }
    await().until(() -> context.earlyMessages() == 8);
    context.postMulti(0, memory, 0, 100_000);
    for (int i = 0; i < 5 * 400; i++) {
      next();
      assertEquals(mixed(expected.merge(batch.channel(0), 1, Integer::sum) - 1), landed());
      assertTrue(context.earlyMessages() <= 8);
      if (batch.released(0)) {
        context.postMulti(0, memory, 0, 100_000);
      }
      if (i % 500 == 250) {
        breakLink(serverHost, batch.channel(0));
      }
    }
    senders.forEach(CompletableFuture::join);
    assertEquals(0, queue.poll(batch));
  }

  @Test
  void aThousandChannelsUseTheReceiveMemoryOfOne() throws Exception {
    share(options().minMultiReceive(8).earlyMessages(16));
    List<Object> ofOne = receiveMemory();
    List<Channel> senders = new ArrayList<>(List.of(client));
    while (senders.size() < 1000) {
      connect();
      senders.add(client);
    }
    for (Channel sender : senders) {
      sender.send(message(1, 8), SOON);
    }
    context.postMulti(0, memory, 0, 8000);
    Set<Channel> heard = new HashSet<>();
    for (int i = 0; i < 1000; i++) {
      assertEquals("MESSAGE 0 " + 8 * i + "+8" + (i == 999 ? " released" : ""), next());
      heard.add(batch.channel(0));
    }
    assertEquals(1000, heard.size());
    assertEquals(ofOne, receiveMemory());
  }

  private List<Object> receiveMemory() {
    List<Object> sizes =
        serverHost.resources().stream()
            .filter(
                it ->
                    it.type() == Resource.Type.REGION
                        || it.type() == Resource.Type.SHARED_RECEIVE_QUEUE)
            .<Object>map(it -> it.type() + " " + it.size())
            .toList();
    assertEquals(isOnTcp() ? 0 : 2, sizes.size(), sizes::toString);
    return sizes;
  }
}
