package org.hotverbs.rdma;

import java.util.Arrays;

/**
 * A reusable list of requests, each with an id of the caller's choosing and some pieces of local
 * memory. It grows when needed and otherwise never allocates. One thread at a time may use it.
 */
public abstract sealed class RequestBatch permits SendBatch, ReceiveBatch {
  /** The most requests, and the most segments, in one batch. */
  public static final int MAX_SIZE = 1 << 20;

  static final int INITIAL_CAPACITY = 4;

  private long[] ids = new long[INITIAL_CAPACITY];
  // Request i owns the segments from bounds[i] up to bounds[i + 1].
  private int[] bounds = new int[INITIAL_CAPACITY + 1];
  private LocalMemory[] memories = new LocalMemory[INITIAL_CAPACITY];
  private long[] offsets = new long[INITIAL_CAPACITY];
  private int[] lengths = new int[INITIAL_CAPACITY];
  private int size;

  RequestBatch() {}

  public final int size() {
    return size;
  }

  public final long id(int request) {
    return ids[request];
  }

  /** Returns the index of a request's first segment; that of the next request ends its segments. */
  public final int firstSegment(int request) {
    return bounds[request];
  }

  public final LocalMemory memory(int segment) {
    return memories[segment];
  }

  public final long offset(int segment) {
    return offsets[segment];
  }

  public final int length(int segment) {
    return lengths[segment];
  }

  final void removeAll() {
    size = 0;
  }

  final int last() {
    if (size == 0) {
      throw new IllegalStateException("the batch is empty: add a request before changing it");
    }
    return size - 1;
  }

  final int addRequest(long id) {
    if (size == ids.length) {
      ids = Arrays.copyOf(ids, doubled(size));
      bounds = Arrays.copyOf(bounds, ids.length + 1);
    }
    ids[size] = id;
    bounds[size + 1] = bounds[size];
    return size++;
  }

  final int addRequest(long id, LocalMemory memory, long offset, int length) {
    checkSegment(memory, offset, length);
    makeRoomForSegment(); // First, so that a full batch is left with no half of a request.
    int request = addRequest(id);
    append(memory, offset, length);
    return request;
  }

  final void addSegment(LocalMemory memory, long offset, int length) {
    checkSegment(memory, offset, length);
    makeRoomForSegment();
    append(memory, offset, length);
  }

  private void makeRoomForSegment() {
    int segment = bounds[size];
    if (segment == memories.length) {
      memories = Arrays.copyOf(memories, doubled(segment));
      offsets = Arrays.copyOf(offsets, memories.length);
      lengths = Arrays.copyOf(lengths, memories.length);
    }
  }

  private void append(LocalMemory memory, long offset, int length) {
    int segment = bounds[last() + 1];
    memories[segment] = memory;
    offsets[segment] = offset;
    lengths[segment] = length;
    bounds[size] = segment + 1;
  }

  private static void checkSegment(LocalMemory memory, long offset, int length) {
    if (offset < 0 || length < 0 || offset > memory.length() - length) {
      throw new IllegalArgumentException(
          "the segment lies outside its memory: offset="
              + offset
              + " length="
              + length
              + " memory="
              + memory.length());
    }
  }

  private static int doubled(int capacity) {
    if (capacity >= MAX_SIZE) {
      throw new IllegalStateException(
          "the batch is full; clear it after posting: size=" + capacity);
    }
    return capacity * 2;
  }
}
