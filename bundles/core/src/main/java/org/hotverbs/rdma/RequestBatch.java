package org.hotverbs.rdma;

import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A reusable list of requests, each with an id of the caller's choosing and some pieces of local
 * memory. It grows when needed and otherwise never allocates. One thread at a time may use it.
 */
public abstract sealed class RequestBatch permits SendBatch, ReceiveBatch {
  /** The most requests in one batch, and the most segments that can be added to them. */
  public static final int MAX_SIZE = 1 << 20;

  private static final int INITIAL_CAPACITY = 4;

  // Requests and segments are reused objects: a field, unlike an array's element, needs no bounds
  // check.
  private static class Segment {
    @SuppressWarnings("NullAway.Init") // Set before the segment counts.
    LocalMemory memory;

    long offset;
    int length;

    final void set(LocalMemory given, long start, int bytes) {
      if (memory != given) { // Storing a reference costs the collector's barriers.
        memory = given;
      }
      offset = start;
      length = bytes;
    }
  }

  /** A request is also its own first segment, since few have a second. */
  static final class Request extends Segment {
    long id;
    int segments;
    int secondSegment;
    // Only a SendBatch uses the rest.
    int opcode;
    int flags;
    long remoteOffset;
    long operand;
    long expected;
    @Nullable RemoteRegion remote;
    @Nullable RequestExtension extension;
  }

  private Request[] requests = grown(new Request[0], Request::new);
  private Segment[] laterSegments = new Segment[0];
  private int size;
  private int laterSegmentCount;

  RequestBatch() {}

  public final int size() {
    return size;
  }

  public final long id(int request) {
    return requests[request].id;
  }

  /** Returns how many segments a request has. */
  public final int segments(int request) {
    return requests[request].segments;
  }

  public final LocalMemory memory(int request, int segment) {
    return segmentAt(request, segment).memory;
  }

  public final long offset(int request, int segment) {
    return segmentAt(request, segment).offset;
  }

  public final int length(int request, int segment) {
    return segmentAt(request, segment).length;
  }

  private Segment segmentAt(int request, int segment) {
    Request of = requests[request];
    return segment == 0 ? of : laterSegments[of.secondSegment + segment - 1];
  }

  final void removeAll() {
    size = 0;
    laterSegmentCount = 0;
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
    int index = size;
    if (index == requests.length) {
      requests = grown(requests, Request::new);
    }
    Request request = requests[index];
    request.id = id;
    request.segments = 0;
    size = index + 1;
    return request;
  }

  final Request addRequest(long id, LocalMemory memory, long offset, int length) {
    checkSegment(memory, offset, length); // First, so that a refusal leaves no half of a request.
    Request request = addRequest(id);
    request.segments = 1;
    request.set(memory, offset, length);
    return request;
  }

  final void addSegment(LocalMemory memory, long offset, int length) {
    Request request = last();
    checkSegment(memory, offset, length);
    if (request.segments == 0) {
      request.set(memory, offset, length);
    } else {
      if (laterSegmentCount == laterSegments.length) {
        laterSegments = grown(laterSegments, Segment::new);
      }
      if (request.segments == 1) {
        request.secondSegment = laterSegmentCount;
      }
      laterSegments[laterSegmentCount++].set(memory, offset, length);
    }
    request.segments++;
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
