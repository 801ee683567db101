package org.hotverbs.rdma;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reusable batch that a poll fills. One thread at a time may use it. */
public final class Completions {
  /** Stands for "no immediate data" in {@link #add}. */
  public static final long NO_IMMEDIATE = Long.MIN_VALUE;

  // A field, unlike an array's element, needs no bounds check.
  private static final class Completion {
    long id;
    int status;
    int opcode;
    int queuePair;
    int length;
    long immediate;
    @Nullable String cause;
  }

  private final Completion[] all;
  private int size;

  /** Makes a batch for at most {@code capacity} completions a poll. */
  public Completions(int capacity) {
    all = new Completion[Bounds.within("capacity", capacity, 1, RequestBatch.MAX_SIZE)];
    Arrays.setAll(all, index -> new Completion());
  }

  public int capacity() {
    return all.length;
  }

  public int size() {
    return size;
  }

  /** Returns the id that the request was posted with. */
  public long id(int index) {
    return at(index).id;
  }

  public Status status(int index) {
    return Status.of(at(index).status);
  }

  public boolean succeeded(int index) {
    return at(index).status == 0;
  }

  public Opcode opcode(int index) {
    return Opcode.of(at(index).opcode);
  }

  /** Returns the bytes that a successful request moved. */
  public int length(int index) {
    return at(index).length;
  }

  /** Returns the queue pair's number, or 0 for a shared receive that was flushed unused. */
  public int queuePair(int index) {
    return at(index).queuePair;
  }

  public boolean hasImmediate(int index) {
    return at(index).immediate != NO_IMMEDIATE;
  }

  /** Returns the peer's immediate data, or 0 if it sent none. */
  public int immediate(int index) {
    return (int) at(index).immediate;
  }

  /** Returns a sentence on why the request ended as it did. */
  public String explanation(int index) {
    String cause = succeeded(index) ? null : at(index).cause;
    return cause == null ? status(index).explanation() : cause;
  }

  /**
   * Throws unless every completion in the batch is a success.
   *
   * @throws RdmaException with the first failure's explanation
   */
  public void requireSuccess() {
    for (int i = 0; i < size; i++) {
      if (!succeeded(i)) {
        throw new RdmaException(
            status(i) == Status.DEVICE_LOST
                ? RdmaException.Kind.DEVICE_LOST
                : RdmaException.Kind.QUEUE_FAILED,
            opcode(i) + " id=" + id(i) + " ended with " + status(i) + ": " + explanation(i));
      }
    }
  }

  /** Empties the batch. Every poll does this first. */
  public void clear() {
    size = 0;
  }

  /** Appends a completion. This is for completion queues, and for tests that stand in for one. */
  public void add(
      long id,
      Status status,
      Opcode opcode,
      int queuePair,
      int length,
      long immediate,
      @Nullable String cause) {
    int index = size;
    Completion to = all[index];
    to.id = id;
    to.status = status.ordinal();
    to.opcode = opcode.ordinal();
    to.queuePair = queuePair;
    to.length = length;
    to.immediate = immediate;
    if (status != Status.SUCCESS) {
      to.cause = cause;
    }
    size = index + 1;
  }

  private Completion at(int index) {
    return all[Objects.checkIndex(index, size)];
  }
}
