package org.hotverbs.channel;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.hotverbs.channel.internal.wire.Frame;
import org.hotverbs.channel.internal.wire.Packet;
import org.hotverbs.channel.internal.wire.QueueEnd;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A peer that the test plays on real queue pairs, and that asks for what is not its own. */
class IsolationTest extends Hosts {
  private static final int MESSAGE_BYTES = 10_000;

  private final Completions completions = new Completions(1);
  private Socket socket;
  private RdmaContext context;
  private CompletionQueue arrivals;
  private CompletionQueue answers;
  private QueuePair packets;
  private QueuePair bulk;
  private MemoryRegion landing;
  private QueueEnd theirs;

  /** The listener's end of this peer's channel. {@link #server} is another client's. */
  private Channel victim;

  private Memory memory;

  @BeforeEach
  void join() throws Exception {
    connect(options());
    memory = servers.domain().allocate(3 * MESSAGE_BYTES);
    memory.buffer().put(0, message(1, 3 * MESSAGE_BYTES), 0, 3 * MESSAGE_BYTES);
    socket = new Socket(listener.address().getAddress(), listener.address().getPort());
    BadPeerTest.write(
        socket,
        new Frame.Hello(
            UUID.randomUUID(),
            Frame.Purpose.OPEN,
            BadPeerTest.DEMANDING,
            (InetSocketAddress) socket.getLocalSocketAddress(),
            listener.address(),
            new byte[32],
            new byte[32]));
    context = clientHost.device("soft0").open();
    CompletionQueue unread = context.createCompletionQueue(1024);
    arrivals = context.createCompletionQueue(1024);
    answers = context.createCompletionQueue(1024);
    packets =
        context.createQueuePair(
            QueuePairOptions.builder(unread).receiveCompletions(arrivals).build());
    bulk = context.createQueuePair(answers);
    landing = context.allocate(3 * MESSAGE_BYTES);
    MemoryRegion ignored = context.allocate(Packet.MAX_BYTES);
    for (int i = 0; i < QueuePairOptions.DEFAULT_DEPTH; i++) {
      packets.post(new ReceiveBatch().receive(i, ignored, 0, Packet.MAX_BYTES));
    }
    BadPeerTest.write(
        socket,
        new Frame.Offer(
            1,
            BadPeerTest.LOOPBACK,
            BadPeerTest.LOOPBACK,
            new QueueEnd(
                1,
                1,
                packets.address().toBytes(),
                bulk.address().toBytes(),
                1 << 18,
                new byte[0])));
    theirs = BadPeerTest.readUntil(Frame.Accept.class, socket).end();
    packets.connect(QueueAddress.fromBytes(theirs.address()));
    bulk.connect(QueueAddress.fromBytes(theirs.bulkAddress()));
    send(Packet.PROBE, theirs.nonce(), 0, 0, 0);
    send(Packet.RECORDS, 0, 0, 0, 0);
    victim = listener.accept(SOON);
  }

  @AfterEach
  void leave() throws IOException {
    victim.abort("the test is over");
    context.close();
    socket.close();
  }

  /** Sends a packet, which with a length is a request. */
  private void send(byte kind, long subject, int offset, int length, int pulled) {
    MemoryRegion packet = context.allocate(Packet.BODY + 8);
    ByteBuffer bytes =
        packet.buffer().duplicate().order(ByteOrder.BIG_ENDIAN).putInt(Packet.LINK, theirs.link());
    Packet.describe(bytes, 0, kind, 0, subject);
    bytes
        .putLong(Packet.PULLED, pulled)
        .putInt(Packet.BODY, offset)
        .putInt(Packet.BODY + 4, length);
    packets.post(new SendBatch().send(1, packet, 0, Packet.BODY + (length == 0 ? 0 : 8)));
  }

  private ByteBuffer answer() throws InterruptedException {
    bulk.post(new ReceiveBatch().receive(1, landing, 0, 3 * MESSAGE_BYTES));
    assertEquals(1, answers.await(completions, SOON));
    assertTrue(completions.succeeded(0));
    return landing.buffer().slice(0, completions.length(0));
  }

  private void assertRefused(String words) throws IOException {
    bulk.post(new ReceiveBatch().receive(1, landing, 0, 3 * MESSAGE_BYTES));
    String reason = BadPeerTest.readUntil(Frame.Failed.class, socket).reason();
    assertTrue(reason.contains(words), reason);
    assertEquals(0, answers.poll(completions));
  }

  @Test
  void anotherChannelsKeyAndAWithdrawnOneGetNothing() throws Exception {
    Window others = server.offer(memory);
    send(Packet.READ, others.key(), 0, 100, 0);
    assertEquals(0, answer().remaining());
    Window own = victim.offer(memory.buffer().slice(50, 100));
    send(Packet.READ, own.key(), 0, 100, 0);
    assertEquals(memory.buffer().slice(50, 100), answer());
    own.close();
    send(Packet.READ, own.key(), 0, 100, 0);
    assertEquals(0, answer().remaining());
  }

  @ParameterizedTest
  @CsvSource({"0, 101", "100, 1", "2147483647, 2"})
  void aReadPastAWindowsEndFailsTheChannel(int offset, int length) throws Exception {
    send(Packet.READ, victim.offer(memory.buffer().slice(50, 100)).key(), offset, length, 0);
    assertRefused("a read outside its window");
  }

  @ParameterizedTest
  @CsvSource({"0, 10001, 0", "10000, 1, 0", "-1, 2, 0", "9223372036854775807, 2, 0", "0, 1, 1"})
  void aReadOutsideAMessageOrAfterItsDeliveryFailsTheChannel(long position, int length, int pulled)
      throws Exception {
    CompletableFuture<Void> sent = victim.sendAsync(memory, MESSAGE_BYTES, MESSAGE_BYTES, SOON);
    await().until(() -> victim.status().sentBytes() > 0);
    send(Packet.PULL, 0, 0, MESSAGE_BYTES, 0);
    assertEquals(memory.buffer().slice(MESSAGE_BYTES, MESSAGE_BYTES), answer());
    send(Packet.PULL, position, 0, length, pulled);
    assertRefused("a read outside its message");
    await().until(sent::isDone);
  }

  @Test
  void memoryIsNotHandedBackWhileThePeerHoldsAnAnswerUp() throws Exception {
    CompletableFuture<Void> sent = victim.sendAsync(memory, 0, MESSAGE_BYTES, SOON);
    await().until(() -> victim.status().sentBytes() > 0);
    send(Packet.PULL, 0, 0, MESSAGE_BYTES, 0);
    await().until(() -> clientHost.device("soft0").counters(1).get("rnr_naks_sent") > 0);
    long backlog = victim.status().backlogBytes();
    send(Packet.RECORDS, 0, 0, 0, 1);
    await().until(() -> victim.status().backlogBytes() < backlog);
    assertThrows(TimeoutException.class, () -> sent.get(50, TimeUnit.MILLISECONDS));
    assertEquals(memory.buffer().slice(0, MESSAGE_BYTES), answer());
    sent.get();
  }
}
