package org.hotverbs.transfer.internal.plain;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.ContextOptions;
import org.hotverbs.rdma.FabricOptions;
import org.hotverbs.rdma.MemoryRegion;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.QueuePair;
import org.hotverbs.rdma.QueuePairOptions;
import org.hotverbs.rdma.Rdma;
import org.hotverbs.rdma.RdmaContext;
import org.hotverbs.rdma.RdmaDevice;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ReceiveBatch;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.rdma.device.Feature;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.transfer.TransferOptions;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Violation;

/**
 * One side's queue pair for the bare protocol, with a receive posted for each message that the peer
 * may send. One thread uses it.
 */
final class PlainLink implements AutoCloseable {
  /** Half a second for each try: the protocol cannot resume, so it must not give up lightly. */
  private static final int ACK_TIMEOUT = 17;

  private static final int SEND_DEPTH = Request.SLOTS * (Request.MAX_SEGMENTS + 2);

  /** Takes what the peer has done. */
  interface Handler {
    void message(ByteBuffer bytes) throws IOException;

    /** Reports a signalled read. */
    void arrived(int slot) throws IOException;
  }

  final QueuePair queuePair;
  private final String meaning;
  private final CompletionQueue queue;
  private final MemoryRegion messages;
  private final Completions completions = new Completions(1);

  /** {@code meaning} says what it means to this side when the connection ends too early. */
  PlainLink(RdmaContext context, String meaning) {
    this.meaning = meaning;
    queue = context.createCompletionQueue(SEND_DEPTH + Request.SLOTS);
    queuePair =
        context.createQueuePair(
            QueuePairOptions.builder(queue)
                .sendDepth(SEND_DEPTH)
                .receiveDepth(Request.SLOTS)
                .build());
    messages = context.allocate(2 * Request.SLOTS * Request.BYTES);
    IntStream.range(0, Request.SLOTS).forEach(this::expect);
  }

  /** Opens the chosen device, or else the one with that address. */
  static RdmaContext open(Rdma rdma, InetAddress own, TransferOptions options) throws IOException {
    RdmaDevice device = options.device().map(rdma::device).orElseGet(() -> rdma.deviceFor(own));
    if (!device.capabilities().has(Feature.RDMA_CM)) {
      throw new IOException(
          "the plain protocol needs RDMA CM, which only the kernel's devices have: device="
              + device.name()
              + " driver="
              + device.driver());
    }
    FabricOptions asked = options.fabric();
    if (asked.gidIndex().isPresent()
        || asked.partitionKey().isPresent()
        || asked.mtu().isPresent()) {
      throw new IllegalArgumentException(
          "the plain protocol takes its GID, P_Key and MTU from the IP address: leave them out");
    }
    ContextOptions.Builder source = ContextOptions.builder();
    if (device.info().ports().stream()
        .flatMap(port -> port.gids().stream())
        .anyMatch(gid -> gid.address().equals(GidAddress.of(own)))) {
      source.address(own);
    }
    return device.open(source.build());
  }

  static ConnectOptions connectOptions(Rdma rdma, TransferOptions options) {
    FabricOptions fabric = options.fabric().orElse(rdma.fabric());
    return ConnectOptions.builder()
        .ackTimeout(ACK_TIMEOUT)
        .trafficClass(fabric.trafficClass().orElse(0))
        .serviceLevel(fabric.serviceLevel().orElse(0))
        .build();
  }

  /** Sends a slot's next message. The peer has answered the one before, so its memory is free. */
  void send(int slot, Consumer<ByteBuffer> writer) throws IOException {
    int start = (Request.SLOTS + slot) * Request.BYTES;
    ByteBuffer bytes = messages.buffer().slice(start, Request.BYTES);
    writer.accept(bytes);
    post(new SendBatch().send(slot, messages, start, bytes.position()));
  }

  void post(SendBatch batch) throws IOException {
    try {
      if (queuePair.post(batch) < batch.size()) {
        throw new Violation("more than " + Request.SLOTS + " requests are in flight");
      }
    } catch (RdmaException e) {
      if (e.kind() == RdmaException.Kind.QUEUE_FAILED) {
        throw endedEarly();
      }
      throw e;
    }
  }

  /** Waits for one completion. Returns false if the connection has ended instead. */
  boolean step(Handler handler, Duration timeout) throws IOException, InterruptedException {
    if (queue.await(completions, timeout) == 0) {
      throw new IOException("the peer has been silent for " + timeout.toMillis() + " ms");
    }
    if (completions.status(0) == Status.FLUSHED) {
      return false;
    }
    if (completions.status(0) == Status.DEVICE_LOST) {
      throw new IOException(completions.explanation(0));
    }
    if (!completions.succeeded(0)) {
      throw new IOException(meaning + ": " + completions.explanation(0));
    }
    int slot = (int) completions.id(0);
    if (completions.opcode(0) == Opcode.READ) {
      handler.arrived(slot);
    } else if (completions.opcode(0) != Opcode.SEND) {
      byte[] message = new byte[Math.min(completions.length(0), Request.BYTES)];
      messages.buffer().get(slot * Request.BYTES, message);
      expect(slot);
      handler.message(ByteBuffer.wrap(message));
    }
    return true;
  }

  IOException endedEarly() {
    return new IOException(meaning + ": " + queuePair.failure().orElse("the connection ended"));
  }

  @Override
  public void close() {
    queue.close();
    messages.close();
  }

  private void expect(int slot) {
    try {
      queuePair.post(
          new ReceiveBatch().receive(slot, messages, (long) slot * Request.BYTES, Request.BYTES));
    } catch (RdmaException e) {
      // The peer may disconnect straight after its last message, which still counts.
      if (e.kind() != RdmaException.Kind.QUEUE_FAILED) {
        throw e;
      }
    }
  }
}
