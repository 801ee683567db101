package org.hotverbs.spi;

import java.util.Arrays;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RequestExtension;
import org.hotverbs.rdma.SendBatch;
import org.jspecify.annotations.Nullable;

/**
 * Checked requests on their way to a driver, valid for the one call. The manager fills it from the
 * application's batch, so no other thread can change it.
 *
 * <p>Every segment lies within a live region that allows the operation, and none is empty. A remote
 * range lies within its import, and an atomic's is aligned. Receives have only a token and
 * segments.
 */
public final class Requests {
  /** The most requests in one post, and the most completions in one poll. */
  public static final int MAX_BATCH = 64;

  private static final int SEGMENT_ADDRESS = 0;
  private static final int SEGMENT_LENGTH = 1;
  private static final int SEGMENT_KEY = 2;
  private static final int SEGMENT_WORDS = 3;

  // A field, unlike an array's element, needs no bounds check.
  private static final class Request {
    long token;
    int opcode;
    int flags;
    int length;
    int segments;
    long remoteAddress;
    long remoteKey;
    long operand;
    long expected;
    long destination;
    long firstAddress;
    int firstLength;
    long firstKey;
    @Nullable RequestExtension extension;
  }

  private final Request[] all;
  private final long[] laterSegments;
  private final int laterSegmentsEach;
  private int size;

  public Requests(int capacity, int maxSegments) {
    all = new Request[capacity];
    Arrays.setAll(all, request -> new Request());
    laterSegmentsEach = Math.max(0, maxSegments - 1);
    laterSegments = new long[capacity * laterSegmentsEach * SEGMENT_WORDS];
  }

  public int size() {
    return size;
  }

  /** Returns the value that the request's completion must carry. All 64 bits count. */
  public long token(int request) {
    return all[request].token;
  }

  public Opcode opcode(int request) {
    return Opcode.of(all[request].opcode);
  }

  /** Returns the flags that {@link SendBatch} defines. */
  public int flags(int request) {
    return all[request].flags;
  }

  /** Returns the sum of the segments' lengths. */
  public int length(int request) {
    return all[request].length;
  }

  public int segments(int request) {
    return all[request].segments;
  }

  public long remoteAddress(int request) {
    return all[request].remoteAddress;
  }

  public long remoteKey(int request) {
    return all[request].remoteKey;
  }

  /** Returns the immediate data (its low 32 bits), the addend, or the value to swap in. */
  public long operand(int request) {
    return all[request].operand;
  }

  /** Returns the value that a compare-and-swap expects. */
  public long expected(int request) {
    return all[request].expected;
  }

  /** Returns a request's extension, which is of a feature that the driver declared. */
  public @Nullable RequestExtension extension(int request) {
    return (flags(request) & SendBatch.EXTENDED) == 0 ? null : all[request].extension;
  }

  /** Returns the imported destination of a request on a message queue pair. */
  public long destination(int request) {
    return all[request].destination;
  }

  public long segmentAddress(int request, int segment) {
    return segment == 0
        ? all[request].firstAddress
        : laterSegments[at(request, segment) + SEGMENT_ADDRESS];
  }

  public int segmentLength(int request, int segment) {
    return segment == 0
        ? all[request].firstLength
        : (int) laterSegments[at(request, segment) + SEGMENT_LENGTH];
  }

  public long segmentKey(int request, int segment) {
    return segment == 0 ? all[request].firstKey : laterSegments[at(request, segment) + SEGMENT_KEY];
  }

  /** Sets how many requests count. This and the other setters are for the manager. */
  public void setSize(int requests) {
    size = requests;
  }

  public void setRequest(
      int request, long token, Opcode opcode, int flags, int length, int segments) {
    Request to = all[request];
    to.token = token;
    to.opcode = opcode.ordinal();
    to.flags = flags;
    to.length = length;
    to.segments = segments;
  }

  public void setRemote(int request, long address, long key) {
    all[request].remoteAddress = address;
    all[request].remoteKey = key;
  }

  public void setOperands(int request, long operand, long expected) {
    all[request].operand = operand;
    all[request].expected = expected;
  }

  public void setDestination(int request, long destination) {
    all[request].destination = destination;
  }

  public void setExtension(int request, RequestExtension extension) {
    all[request].extension = extension;
  }

  public void setSegment(int request, int segment, long address, int length, long key) {
    if (segment == 0) {
      Request to = all[request];
      to.firstAddress = address;
      to.firstLength = length;
      to.firstKey = key;
      return;
    }
    int at = at(request, segment);
    laterSegments[at + SEGMENT_ADDRESS] = address;
    laterSegments[at + SEGMENT_LENGTH] = length;
    laterSegments[at + SEGMENT_KEY] = key;
  }

  private int at(int request, int segment) {
    return (request * laterSegmentsEach + segment - 1) * SEGMENT_WORDS;
  }
}
