package org.hotverbs.rdma;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reusable batch that a poll fills. One thread at a time may use it. */
public final class Completions {
  /** Stands for "no immediate data" in {@link #add}. */
  public static final long NO_IMMEDIATE = Long.MIN_VALUE;

  private static final int ID = 0;
  private static final int STATUS_AND_OPCODE = 1;
  private static final int QUEUE_AND_LENGTH = 2;
  private static final int IMMEDIATE = 3;
  private static final int WORDS = 4;

  private final long[] words;
  private final @Nullable String[] causes;
  private int size;

  /** Makes a batch for at most {@code capacity} completions a poll. */
  public Completions(int capacity) {
    words = new long[Bounds.within("capacity", capacity, 1, RequestBatch.MAX_SIZE) * WORDS];
    causes = new String[capacity];
  }

  public int capacity() {
    return causes.length;
  }

  public int size() {
    return size;
  }

  /** Returns the id that the request was posted with. */
  public long id(int index) {
    return word(index, ID);
  }

  public Status status(int index) {
    return Status.of((int) (word(index, STATUS_AND_OPCODE) >>> 32));
  }

  public boolean succeeded(int index) {
    return word(index, STATUS_AND_OPCODE) >>> 32 == 0;
  }

  public Opcode opcode(int index) {
    return Opcode.of((int) word(index, STATUS_AND_OPCODE));
  }

  /** Returns the bytes that a successful request moved. */
  public int length(int index) {
    return (int) word(index, QUEUE_AND_LENGTH);
  }

  /** Returns the queue pair's number, or 0 for a shared receive that was flushed unused. */
  public int queuePair(int index) {
    return (int) (word(index, QUEUE_AND_LENGTH) >>> 32);
  }

  public boolean hasImmediate(int index) {
    return word(index, IMMEDIATE) != NO_IMMEDIATE;
  }

  /** Returns the peer's immediate data, or 0 if it sent none. */
  public int immediate(int index) {
    return (int) word(index, IMMEDIATE);
  }

  /** Returns a sentence on why the request ended as it did. */
  public String explanation(int index) {
    String cause = succeeded(index) ? null : causes[index];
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
    int at = index * WORDS;
    words[at + ID] = id;
    words[at + STATUS_AND_OPCODE] = (long) status.ordinal() << 32 | opcode.ordinal();
    words[at + QUEUE_AND_LENGTH] = (long) queuePair << 32 | Integer.toUnsignedLong(length);
    words[at + IMMEDIATE] = immediate;
    if (status != Status.SUCCESS) {
      causes[index] = cause;
    }
    size = index + 1;
  }

  private long word(int index, int field) {
    return words[Objects.checkIndex(index, size) * WORDS + field];
  }
}
