package org.hotverbs.manager.internal.handles;

import java.util.ArrayDeque;
import java.util.Queue;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.jspecify.annotations.Nullable;

/**
 * Completions that are out of the device but not yet polled: flushes, and those drained before one.
 */
final class Backlog {
  private record Entry(
      long id,
      Status status,
      Opcode opcode,
      int queuePair,
      int length,
      long immediate,
      @Nullable String cause) {}

  private final Queue<Entry> entries = new ArrayDeque<>(0);
  // Every poll asks, and would otherwise touch the deque as well.
  private int size;

  boolean isEmpty() {
    return size == 0;
  }

  void add(long id, Status status, Opcode opcode, int queuePair, int length, long immediate) {
    entries.add(new Entry(id, status, opcode, queuePair, length, immediate, null));
    size++;
  }

  void addFailure(long id, Status status, Opcode opcode, int queuePair, String cause) {
    entries.add(new Entry(id, status, opcode, queuePair, 0, Completions.NO_IMMEDIATE, cause));
    size++;
  }

  void moveTo(Completions out) {
    while (out.size() < out.capacity() && !entries.isEmpty()) {
      Entry entry = entries.remove();
      size--;
      out.add(
          entry.id(),
          entry.status(),
          entry.opcode(),
          entry.queuePair(),
          entry.length(),
          entry.immediate(),
          entry.cause());
    }
  }
}
