package org.hotverbs.transfer.internal;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.hotverbs.channel.Channel;
import org.hotverbs.channel.Memory;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.transfer.internal.wire.Request;
import org.hotverbs.transfer.internal.wire.Violation;

/** The receiver's memory: one slot for each request in flight. Thread-safe. */
final class Landing {
  /** A request whose reads have started. */
  record Pull(Request request, CompletableFuture<Void> arrived) {}

  private final Channel channel;
  private final Memory memory;
  private final AtomicIntegerArray busy = new AtomicIntegerArray(Request.SLOTS);

  Landing(Channel channel, Memory memory) {
    this.channel = channel;
    this.memory = memory;
  }

  Pull pull(Request request) throws Violation {
    if (!busy.compareAndSet(request.slot(), 0, 1)) {
      throw new Violation("a request's slot is in use: slot=" + request.slot());
    }
    return new Pull(
        request,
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
                .toArray(CompletableFuture<?>[]::new)));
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
    busy.set(request.slot(), 0);
  }

  private static int startOf(Request request) {
    return request.slot() * Request.MAX_DATA_BYTES;
  }
}
