package org.hotverbs.conformance;

import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.hotverbs.rdma.CompletionQueue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.jspecify.annotations.Nullable;

/** One completion, copied out of its batch. */
public record Done(
    long id,
    Status status,
    Opcode opcode,
    int length,
    @Nullable Integer immediate,
    int queuePair,
    String explanation) {
  public static Done of(Completions batch, int index) {
    return new Done(
        batch.id(index),
        batch.status(index),
        batch.opcode(index),
        batch.length(index),
        batch.hasImmediate(index) ? batch.immediate(index) : null,
        batch.queuePair(index),
        batch.explanation(index));
  }

  /** Waits for exactly this many completions, and fails the test if they do not come. */
  public static List<Done> take(CompletionQueue queue, int count) {
    List<Done> taken = new ArrayList<>();
    try {
      while (taken.size() < count) {
        Completions batch = new Completions(count - taken.size());
        assertNotEquals(
            0,
            queue.await(batch, End.PATIENCE),
            () -> "expected " + count + " completions, got " + taken);
        IntStream.range(0, batch.size()).forEach(index -> taken.add(of(batch, index)));
      }
    } catch (InterruptedException e) {
      throw new AssertionError("interrupted with " + taken, e);
    }
    return taken;
  }

  public static List<Long> ids(List<Done> completions) {
    return completions.stream().map(Done::id).toList();
  }
}
