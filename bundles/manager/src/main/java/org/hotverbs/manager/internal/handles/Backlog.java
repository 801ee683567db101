package org.hotverbs.manager.internal.handles;

import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.jspecify.annotations.Nullable;

/**
 * Completions that are out of the device but not yet polled: flushes, those drained before one, and
 * those that a waiter found. Entries are reused, so that steady waiting allocates nothing.
 */
final class Backlog {
  /** Keeps a large flush from holding on to its memory. */
  private static final int MAX_SPARES = 256;

  private static final class Entry {
    long id;
    Status status = Status.SUCCESS;
    Opcode opcode = Opcode.SEND;
    int queuePair;
    int length;
    long immediate;
    @Nullable String cause;
    @Nullable Entry next;
  }

  private @Nullable Entry first;
  private @Nullable Entry last;
  private @Nullable Entry spare;
  private int spares;

  boolean isEmpty() {
    return first == null;
  }

  /** Makes entries now, since completions that a driver hands over cannot be given back. */
  void reserve(int entries) {
    for (; spares < entries; spares++) {
      Entry entry = new Entry();
      entry.next = spare;
      spare = entry;
    }
  }

  void add(long id, Status status, Opcode opcode, int queuePair, int length, long immediate) {
    Entry entry = append(id, status, opcode, queuePair);
    entry.length = length;
    entry.immediate = immediate;
    entry.cause = null;
  }

  void addFailure(long id, Status status, Opcode opcode, int queuePair, String cause) {
    Entry entry = append(id, status, opcode, queuePair);
    entry.length = 0;
    entry.immediate = Completions.NO_IMMEDIATE;
    entry.cause = cause;
  }

  void moveTo(Completions out) {
    for (Entry entry = first; entry != null && out.size() < out.capacity(); entry = first) {
      out.add(
          entry.id,
          entry.status,
          entry.opcode,
          entry.queuePair,
          entry.length,
          entry.immediate,
          entry.cause);
      first = entry.next;
      if (first == null) {
        last = null;
      }
      if (spares < MAX_SPARES) {
        entry.next = spare;
        spare = entry;
        spares++;
      }
    }
  }

  private Entry append(long id, Status status, Opcode opcode, int queuePair) {
    Entry entry = spare;
    if (entry == null) {
      entry = new Entry();
    } else {
      spare = entry.next;
      spares--;
      entry.next = null;
    }
    entry.id = id;
    entry.status = status;
    entry.opcode = opcode;
    entry.queuePair = queuePair;
    if (last == null) {
      first = entry;
    } else {
      last.next = entry;
    }
    last = entry;
    return entry;
  }
}
