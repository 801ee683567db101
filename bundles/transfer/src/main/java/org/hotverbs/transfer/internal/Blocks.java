package org.hotverbs.transfer.internal;

import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Domain;
import org.hotverbs.channel.Window;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Response;
import org.hotverbs.transfer.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/**
 * The sender's memory: one slot for each request in flight, readable by the peer only until its
 * response. Thread-safe.
 */
final class Blocks {
  private record Offered(int id, int length, Window window) {}

  private final ByteBuffer memory;
  private final BlockingQueue<Integer> free =
      new ArrayBlockingQueue<>(
          Request.SLOTS, true, IntStream.range(0, Request.SLOTS).boxed().toList());
  private final AtomicReferenceArray<@Nullable Offered> offered =
      new AtomicReferenceArray<>(Request.SLOTS);
  private final AtomicInteger sequence = new AtomicInteger();

  Blocks(Domain domain) {
    memory = domain.allocate(Request.SLOTS * Request.MAX_DATA_BYTES).buffer();
  }

  int take() throws InterruptedException {
    return free.take();
  }

  /** Frees a slot that was not offered. */
  void giveBack(int slot) {
    free.add(slot);
  }

  ByteBuffer bytesOf(int slot, int length) {
    return memory.slice(slot * Request.MAX_DATA_BYTES, length);
  }

  Request offer(Channel channel, int slot, int length, int file, long offset) {
    Window window = channel.offer(bytesOf(slot, length));
    Request request =
        Request.offering(
            slot,
            sequence.incrementAndGet(),
            file,
            new Request.Segment(window.key(), length, 0, offset),
            Request.MAX_SEGMENT_BYTES);
    offered.set(slot, new Offered(request.id(), length, window));
    return request;
  }

  /** Takes a slot back, and returns how many bytes it had on offer. */
  int answered(Response response) throws Violation {
    Offered request = offered.getAndSet(response.slot(), null);
    if (request == null || request.id() != response.id()) {
      throw Conversation.unexpected(response);
    }
    // The peer has answered, so it reads no more, and all that the slot will hold is for that peer.
    var unused = request.window().closeAsync();
    free.add(response.slot());
    return request.length();
  }
}
