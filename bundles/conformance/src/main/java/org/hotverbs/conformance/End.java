package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.LocalMemory;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueueAddress;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.RegionDescriptor;
import org.hotverbs.rdma.RemoteRegion;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.Capabilities;

/**
 * One end of a connection under test, with a context of its own and memory that the peer may use.
 */
public record End(
    RdmaContext context, CompletionQueue completions, QueuePair queuePair, MemoryRegion memory) {
  /** How long a test waits for something that must happen. */
  public static final Duration PATIENCE = Duration.ofSeconds(60);

  public static final int DEPTH = 16;

  /**
   * Opens an end with as many segments, inline bytes and rights as tests use and the device has.
   */
  public static End open(RdmaDevice device, int memoryBytes) {
    Capabilities limits = device.capabilities();
    RdmaContext context = device.open();
    CompletionQueue completions = context.createCompletionQueue(2 * DEPTH);
    QueuePair queuePair =
        context.createQueuePair(
            QueuePairOptions.builder(completions)
                .sendDepth(DEPTH)
                .receiveDepth(DEPTH)
                .maxSegments(Math.min(3, limits.maxSegments()))
                .inlineBytes(Math.min(32, limits.maxInlineBytes()))
                .build());
    return new End(context, completions, queuePair, context.allocate(memoryBytes, Access.values()));
  }

  /** Connects both ways, passing the addresses as bytes. */
  public static void connect(QueuePair one, QueuePair other, ConnectOptions options) {
    one.connect(QueueAddress.fromBytes(other.address().toBytes()), options);
    other.connect(QueueAddress.fromBytes(one.address().toBytes()), options);
  }

  /** Returns options under which a slow machine does not look like a dead peer. */
  public static ConnectOptions.Builder patient() {
    return ConnectOptions.builder().ackTimeout(17);
  }

  public RemoteRegion reach(LocalMemory peers) {
    return context.importRegion(RegionDescriptor.fromBytes(peers.descriptor().toBytes()));
  }

  public void post(SendBatch batch) {
    assertEquals(batch.size(), queuePair.post(batch));
  }

  public void receive(long id, int offset, int length) {
    assertEquals(1, queuePair.post(new ReceiveBatch().receive(id, memory, offset, length)));
  }

  public List<Done> take(int count) {
    return Done.take(completions, count);
  }

  /** Takes the next completion, which must be this success. */
  public Done expect(long id, Opcode opcode, int length) {
    Done done = take(1).get(0);
    assertEquals(
        List.of(id, Status.SUCCESS, opcode, length, queuePair.number()),
        List.of(done.id(), done.status(), done.opcode(), done.length(), done.queuePair()),
        done.explanation());
    return done;
  }

  /** Takes the next completion, which must have this status. */
  public Done expect(long id, Status status) {
    Done done = take(1).get(0);
    assertEquals(List.of(id, status), List.of(done.id(), done.status()), done.explanation());
    return done;
  }

  public void expectNothing() {
    assertEquals(0, completions.poll(new Completions(1)));
  }

  /** Fills a range with bytes that depend on its length, and returns them. */
  public byte[] fill(int offset, int length) {
    byte[] bytes = new byte[length];
    new Random(31L * offset + length).nextBytes(bytes);
    memory.buffer().put(offset, bytes);
    return bytes;
  }

  public byte[] bytes(int offset, int length) {
    byte[] bytes = new byte[length];
    memory.buffer().get(offset, bytes);
    return bytes;
  }
}
