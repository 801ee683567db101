package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.hotverbs.rdma.RdmaException.Kind.UNSUPPORTED;
import static org.hotverbs.rdma.RdmaException.Kind.WITHDRAWN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class WindowsTest extends Hosts {
  /** Has the server learn of the client's windows. */
  private void tellServer() throws InterruptedException {
    client.send(message(0, 0), SOON);
    server.receive(SOON);
  }

  private static ByteBuffer direct(long number, int length) {
    return ByteBuffer.allocateDirect(length).put(message(number, length)).flip();
  }

  @Test
  void oneRegistrationServesTheSameMemoryOnAllChannels() throws Exception {
    open(options(), options());
    ByteBuffer slab = direct(1, 1 << 20);
    List<Window> windows = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      connect();
      windows.add(client.offer(slab.duplicate()));
    }
    assertEquals(registered(1L << 20), regions(clientHost));
    windows.get(0).close();
    windows.get(1).closeAsync().get();
    tellServer();
    Memory into = servers.domain().allocate(1 << 20);
    server.read(windows.get(2).key(), 0, into, 0, 1 << 20).get();
    assertEquals(slab, into.buffer());
    windows.get(2).close();
    assertEquals(List.of(), regions(clientHost));
  }

  @Test
  void aWindowClosedDuringAReadFailsThatReadAlone() throws Exception {
    connect(options());
    int length = 16 << 20;
    ByteBuffer value = direct(1, length);
    ByteBuffer last = value.slice(length - 8, 8);
    Window kept = client.offer(direct(2, 100));
    Memory into = servers.domain().allocate(length + 100);
    int withdrawn = 0;
    for (int round = 0; round < 20; round++) {
      last.putLong(0, round);
      Window evicted = client.offer(value);
      tellServer();
      CompletableFuture<Void> read = server.read(evicted.key(), 0, into, 0, length);
      CompletableFuture<Void> next = server.read(kept.key(), 0, into, length, 100);
      evicted.close();
      last.putLong(0, -1);
      next.get();
      if (read.isCompletedExceptionally()) {
        assertFails(WITHDRAWN, "closed the window", read::get);
        withdrawn++;
      } else {
        assertEquals(round, into.buffer().getLong(length - 8));
      }
    }
    assertTrue(withdrawn > 0);
    assertEquals(message(2, 100), into.buffer().slice(length, 100));
    assertEquals(0, client.failovers());
  }

  @Test
  void aShortReadAndALargeMessageOvertakeLongReads() throws Exception {
    connect(options());
    int length = 16 << 20;
    Window window = client.offer(direct(1, length));
    tellServer();
    Memory into = servers.domain().allocate(length);
    CompletableFuture<Void> lastOrdered = null;
    CompletableFuture<Void> lastUnordered = null;
    for (int i = 0; i < 2000; i++) {
      lastOrdered = server.read(window.key(), 0, into, 0, length);
      lastUnordered = server.readUnordered(window.key(), 0, into, 0, length);
    }
    Memory small = servers.domain().allocate(100);
    server.readUnordered(window.key(), 0, small, 0, 100).get();
    assertEquals(message(1, length).limit(100), small.buffer());
    client.send(message(2, 50_000), SOON);
    assertEquals(message(2, 50_000), server.receive(SOON));
    assertFalse(lastOrdered.isDone() || lastUnordered.isDone());
  }

  @Test
  void memoryIsOfferedAndFilledByItsAddress() throws Exception {
    connect(options());
    ByteBuffer source = direct(1, 5000);
    ByteBuffer target = ByteBuffer.allocateDirect(5000);
    try (Memory from = clients.domain().registerUnsafe(clientHost.addressOf(source), 5000);
        Memory into = servers.domain().registerUnsafe(serverHost.addressOf(target), 5000)) {
      Window window = client.offer(from);
      tellServer();
      server.read(window.key(), 0, into, 0, 5000).get();
      assertFails(UNSUPPORTED, "no buffer", from::buffer);
    }
    assertEquals(source, target);
    assertEquals(List.of(), regions(clientHost), "the window closed with its memory");
    assertThrows(IllegalArgumentException.class, () -> clients.domain().registerUnsafe(0, 1));
  }

  @Test
  void aBadOfferWhileResumingThrowsAndLeavesTheChannelAlive() throws Exception {
    String device = clientHost.defaultDevice().name();
    String driver = clientHost.defaultDevice().driver();
    connect(options().devices(device));
    clientHost.unbind(device);
    await().until(() -> client.state() == Channel.State.RESUMING);
    List<ByteBuffer> bad = new ArrayList<>(List.of(message(1, 5), ByteBuffer.allocateDirect(0)));
    if (Runtime.version().feature() >= 22) {
      bad.add(ofCloseableArena());
    }
    bad.forEach(buffer -> assertThrows(IllegalArgumentException.class, () -> client.offer(buffer)));
    Window good = client.offer(direct(1, 100));
    clientHost.bind(device, driver);
    tellServer();
    Memory into = servers.domain().allocate(100);
    server.read(good.key(), 0, into, 0, 100).get();
    assertEquals(message(1, 100), into.buffer());
  }

  @Test
  void aCloseableArenaIsRefusedAtOnce() throws Exception {
    assumeTrue(Runtime.version().feature() >= 22, "arenas came with JDK 22");
    open(options(), options());
    ByteBuffer buffer = ofCloseableArena();
    assertTrue(
        assertThrows(IllegalArgumentException.class, () -> clients.domain().register(buffer))
            .getMessage()
            .contains("arena"));
  }

  private static ByteBuffer ofCloseableArena() throws ReflectiveOperationException {
    Class<?> arena = Class.forName("java.lang.foreign.Arena");
    Object segment =
        arena
            .getMethod("allocate", long.class)
            .invoke(arena.getMethod("ofShared").invoke(null), 64);
    return (ByteBuffer)
        Class.forName("java.lang.foreign.MemorySegment").getMethod("asByteBuffer").invoke(segment);
  }
}
