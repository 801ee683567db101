package org.hotverbs.transfer.internal;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Memory;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Violation;
import org.jspecify.annotations.Nullable;

/** The receiver's memory: one slot for each request in flight. Thread-safe. */
final class Landing {
  /** A request whose reads have started. */
  record Pull(Request request, CompletableFuture<Void> arrived) {}

  private final Channel channel;
  private final Memory memory;
  private final AtomicReferenceArray<@Nullable CompletableFuture<Void>> busy =
      new AtomicReferenceArray<>(Request.SLOTS);

  Landing(Channel channel, Memory memory) {
    this.channel = channel;
    this.memory = memory;
  }

  /** Only the thread that listens calls this. */
  Pull pull(Request request) throws Violation {
    if (busy.get(request.slot()) != null) {
      throw new Violation("a request's slot is in use: slot=" + request.slot());
    }
    CompletableFuture<Void> arrived =
        CompletableFuture.allOf(
            request.runs().stream()
                .map(
                    run ->
                        channel.read(
                            run.key(),
                            run.address(),
                            memory,
                            startOf(request) + (int) (run.offset() - request.offset()),
                            run.length()))
                .toArray(CompletableFuture<?>[]::new));
    busy.set(request.slot(), arrived);
    return new Pull(request, arrived);
  }

  ByteBuffer await(Pull pull) throws InterruptedException {
    try {
      pull.arrived().get();
    } catch (ExecutionException e) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          String.valueOf(Objects.requireNonNullElse(e.getCause(), e).getMessage()),
          e);
    }
    return memory.buffer().slice(startOf(pull.request()), pull.request().length());
  }

  void free(Request request) {
    busy.set(request.slot(), null);
  }

  /**
   * Waits until no read can write the memory, which the next sender gets. A read of a channel that
   * has ended fails only when its device has let go.
   */
  void awaitReads() {
    for (int slot = 0; slot < Request.SLOTS; slot++) {
      CompletableFuture<Void> reads = busy.get(slot);
      if (reads != null) {
        reads.exceptionally(reportedElsewhere -> null).join();
      }
    }
  }

  private static int startOf(Request request) {
    return request.slot() * Request.MAX_DATA_BYTES;
  }
}
