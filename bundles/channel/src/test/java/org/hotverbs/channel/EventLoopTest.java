package org.hotverbs.channel;

import static org.hotverbs.rdma.RdmaException.Kind.CLOSED;
import static org.hotverbs.rdma.RdmaException.Kind.QUEUE_FAILED;
import static org.hotverbs.rdma.RdmaException.Kind.TIMEOUT;
import static org.hotverbs.rdma.RdmaException.Kind.WRONG_STATE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EventLoopTest extends Hosts {
  private final List<String> events = new ArrayList<>();
  private final Thread loopThread = Thread.currentThread();

  private final ChannelHandler recorder =
      new ChannelHandler() {
        @Override
        public void readable(Channel channel) {
          note("readable " + channel.nextLength());
        }

        @Override
        public void writable(Channel channel) {
          note("writable");
        }

        @Override
        public void ended(Channel channel) {
          note("ended " + channel.state());
        }
      };

  private void note(String event) {
    events.add(Thread.currentThread().equals(loopThread) ? event : "on another thread: " + event);
  }

  private void expect(Endpoint endpoint, String... wanted) throws InterruptedException {
    while (events.size() < wanted.length) {
      endpoint.domain().progress(SOON);
    }
    endpoint.domain().progress(BRIEFLY);
    assertEquals(List.of(wanted), events);
    events.clear();
  }

  @Test
  void readableIsToldOnceForEachMessageTaken() throws Exception {
    connect(options());
    server.setHandler(recorder);
    client.send(message(1, 5), SOON);
    client.send(message(2, 50_000), SOON);
    expect(servers, "readable 5");
    client.send(message(3, 6), SOON);
    client.flush(SOON);
    expect(servers);
    assertEquals(message(1, 5), server.receive(SOON));
    expect(servers, "readable 50000");
    server.receive(SOON);
    server.receive(SOON);
    client.close();
    expect(servers, "readable " + Channel.END, "ended ENDED");
  }

  @Test
  void writableFollowsARefusal() throws Exception {
    connect(options().creditBytes(16384));
    client.setHandler(recorder);
    int sent = 0;
    while (client.trySend(message(sent, 4000))) {
      sent++;
    }
    expect(clients);
    for (int i = 0; i < sent; i++) {
      server.receive(SOON);
    }
    expect(clients, "writable");
    assertTrue(client.trySend(message(0, 4000)));
    server.abort("enough");
    expect(clients, "ended FAILED");
  }

  @Test
  void aSleepingLoopIsWokenForAnAcceptAndForAMessage() throws Exception {
    open(options(), options());
    Semaphore woken = new Semaphore(0);
    listener = servers.listen(0);
    listener.setHandler(
        accepted -> {
          note("accepted");
          accepted.setHandler(recorder);
        });
    servers.domain().whenReady(woken::release);
    assertEquals(0, woken.availablePermits());
    client = clients.connect(listener.address());
    woken.acquire();
    assertEquals(1, servers.domain().progress());
    servers.domain().whenReady(woken::release);
    client.send(message(1, 5), SOON);
    woken.acquire();
    assertEquals(1, servers.domain().progress());
    assertEquals(List.of("accepted", "readable 5"), events);
  }

  @Test
  void aWakeupEndsAWaitAndAHandlerThatThrowsStopsNothing() throws Exception {
    connect(options());
    CompletableFuture<Void> loop =
        inBackground(() -> assertEquals(0, servers.domain().progress(Duration.ofDays(1))));
    servers.domain().wakeup();
    loop.get();
    server.setHandler(
        channel -> {
          throw new IllegalStateException("planted");
        });
    client.send(message(1, 5), SOON);
    try (Warnings warnings = new Warnings()) {
      assertEquals(1, servers.domain().progress(SOON));
      assertEquals(List.of("a channel's handler threw"), warnings.lines);
    }
    assertEquals(message(1, 5), server.receive(SOON));
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 100_000})
  void partsAreGatheredIntoOneMessage(int length) throws Exception {
    connect(options());
    ByteBuffer whole = message(1, length);
    ByteBuffer[] parts = {null, whole.slice(0, 7), whole.slice(7, 0), whole.slice(7, length - 7)};
    assertTrue(client.trySend(parts, 1, 3));
    assertFalse(parts[1].hasRemaining() || parts[3].hasRemaining());
    client.send(new ByteBuffer[] {parts[1].clear(), parts[3].clear()}, 0, 2, SOON);
    assertEquals(whole, server.receive(SOON));
    assertEquals(whole, server.receive(SOON));
    assertThrows(IllegalArgumentException.class, () -> client.trySend(parts, 2, 3));
  }

  @Test
  void messagesGoFromRegisteredMemoryAndAreBorrowed() throws Exception {
    connect(options());
    Memory memory = clients.domain().allocate(1 << 20);
    memory.buffer().put(0, message(1, 1 << 20), 0, 1 << 20);
    for (int i = 0; i < 200; i++) {
      int length = mixed(i).remaining();
      CompletableFuture<Void> sent = client.sendAsync(memory, i, length, SOON);
      assertEquals(length, server.nextLength(SOON));
      ByteBuffer borrowed = server.borrow();
      assertTrue(borrowed.isReadOnly());
      assertEquals(memory.buffer().slice(i, length), borrowed);
      assertEquals(ByteOrder.BIG_ENDIAN, borrowed.order());
      borrowed.order(ByteOrder.LITTLE_ENDIAN);
      assertFails(WRONG_STATE, "release()", server::nextLength);
      server.release();
      sent.get();
    }
    assertNull(server.borrow());
    assertFails(WRONG_STATE, "borrow()", server::release);
    assertEquals(registered(1L << 20), regions(clientHost), "no staging was needed");
    memory.close();
    assertEquals(List.of(), regions(clientHost));
  }

  @Test
  void anyNumberOfMemoriesCanBeSentFrom() throws Exception {
    connect(options());
    ByteBuffer slab = ByteBuffer.allocateDirect(20_000).put(0, message(1, 20_000), 0, 20_000);
    List<CompletableFuture<Void>> sent = new ArrayList<>();
    for (int i = 0; i < 1100; i++) {
      sent.add(client.sendAsync(clients.domain().register(slab.slice(i, 9000)), 0, 9000, SOON));
    }
    for (int i = 0; i < 1100; i++) {
      assertEquals(slab.slice(i, 9000), server.receive(SOON));
    }
    sent.forEach(CompletableFuture::join);
  }

  @Test
  void aLoopEndsWithItsDomain() throws Exception {
    connect(options());
    server.setHandler(recorder);
    servers.close();
    assertEquals(1, servers.domain().progress(SOON));
    assertEquals(List.of("ended CLOSED"), events);
    assertFails(CLOSED, "domain was closed", () -> servers.domain().progress(SOON));
  }

  @Test
  void aSendFromMemoryFailsWithItsChannel() throws Exception {
    connect(options());
    Memory memory = clients.domain().allocate(2 << 20);
    client.sendAsync(memory, 0, 2 << 20, SOON).get();
    CompletableFuture<Void> unread = client.sendAsync(memory, 0, 2 << 20, SOON);
    server.abort("enough");
    assertFails(QUEUE_FAILED, "enough", unread::get);
    memory.close();
    assertEquals(List.of(), regions(clientHost));
  }

  @Test
  void aHalfClosedChannelStillReceives() throws Exception {
    connect(options());
    client.send(message(1, 50_000), SOON);
    client.shutdownOutput();
    assertFails(CLOSED, "shut down", () -> client.trySend(message(2, 1)));
    assertEquals(message(1, 50_000), server.receive(SOON));
    assertNull(server.receive(SOON));
    server.send(message(3, 5), SOON);
    assertEquals(message(3, 5), client.receive(SOON));
    assertEquals(Channel.State.OPEN, server.state());
  }

  @Test
  void aCloseThatDoesNotBlockStillDelivers() throws Exception {
    connect(options());
    client.send(message(1, 2 << 20), SOON);
    client.send(message(2, 2 << 20), SOON); // The peer has no room to read this one ahead.
    CompletableFuture<Void> closed = client.closeAsync();
    assertFails(CLOSED, "was closed", () -> client.trySend(message(3, 1)));
    assertFalse(closed.isDone());
    assertEquals(message(1, 2 << 20), server.receive(SOON));
    assertEquals(message(2, 2 << 20), server.receive(SOON));
    assertNull(server.receive(SOON));
    closed.get();
  }

  @Test
  void aCloseThatDoesNotBlockSaysWhatDidNotArrive() throws Exception {
    open(
        options().timeout(Duration.ofMillis(500)).connectTimeout(SOON).silenceTimeout(SOON),
        options());
    connect();
    client.send(message(1, 2 << 20), SOON);
    client.send(message(2, 2 << 20), SOON);
    assertFails(TIMEOUT, "may not have arrived", () -> client.closeAsync().get());
  }
}
