package org.hotverbs.rdma;

import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A reusable list of requests, each with an id of the caller's choosing and some pieces of local
 * memory. It grows when needed and otherwise never allocates. One thread at a time may use it.
 */
public abstract sealed class RequestBatch permits SendBatch, ReceiveBatch {
  /** The most requests, and the most segments, in one batch. */
  public static final int MAX_SIZE = 1 << 20;

  private static final int INITIAL_CAPACITY = 4;

  // Requests and segments are reused objects: a field, unlike an array's element, needs no bounds
  // check.
  static final class Request {
    long id;
    int firstSegment;

    // Only a SendBatch uses the rest.
    int opcode;
    int flags;
    long remoteOffset;
    long operand;
    long expected;
    @Nullable RemoteRegion remote;
    @Nullable RequestExtension extension;
  }

  private static final class Segment {
    @SuppressWarnings("NullAway.Init") // Set before the segment counts.
    LocalMemory memory;

    long offset;
    int length;
  }

  private Request[] requests = grown(new Request[0], Request::new);
  private Segment[] segments = grown(new Segment[0], Segment::new);
  private int size;
  private int segmentCount;

  RequestBatch() {}

  public final int size() {
    return size;
  }

  public final long id(int request) {
    return requests[request].id;
  }

  /** Returns the index of a request's first segment; that of the next request ends its segments. */
  public final int firstSegment(int request) {
    return request == size ? segmentCount : requests[request].firstSegment;
  }

  public final LocalMemory memory(int segment) {
    return segments[segment].memory;
  }

  public final long offset(int segment) {
    return segments[segment].offset;
  }

  public final int length(int segment) {
    return segments[segment].length;
  }

  final void removeAll() {
    size = 0;
    segmentCount = 0;
  }

  final Request request(int index) {
    return requests[index];
  }

  final Request last() {
    if (size == 0) {
      throw new IllegalStateException("the batch is empty: add a request before changing it");
    }
    return requests[size - 1];
  }

  final Request addRequest(long id) {
    if (size == requests.length) {
      requests = grown(requests, Request::new);
    }
    Request request = requests[size];
    request.id = id;
    request.firstSegment = segmentCount;
    size++;
    return request;
  }

  final Request addRequest(long id, LocalMemory memory, long offset, int length) {
    prepareSegment(memory, offset, length); // First, so that a refusal leaves no half of a request.
    Request request = addRequest(id);
    segmentCount++;
    return request;
  }

  final void addSegment(LocalMemory memory, long offset, int length) {
    last();
    prepareSegment(memory, offset, length);
    segmentCount++;
  }

  private void prepareSegment(LocalMemory memory, long offset, int length) {
    checkSegment(memory, offset, length);
    if (segmentCount == segments.length) {
      segments = grown(segments, Segment::new);
    }
    Segment segment = segments[segmentCount];
    if (segment.memory != memory) { // Storing a reference costs the collector's barriers.
      segment.memory = memory;
    }
    segment.offset = offset;
    segment.length = length;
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

  private static <T> T[] grown(T[] full, Supplier<T> factory) {
    if (full.length >= MAX_SIZE) {
      throw new IllegalStateException(
          "the batch is full; clear it after posting: size=" + full.length);
    }
    T[] larger = Arrays.copyOf(full, Math.max(INITIAL_CAPACITY, 2 * full.length));
    for (int i = full.length; i < larger.length; i++) {
      larger[i] = factory.get();
    }
    return larger;
  }
}
