package org.hotverbs.spi;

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

  private static final int TOKEN = 0;
  private static final int OPCODE_AND_FLAGS = 1;
  private static final int LENGTH_AND_SEGMENTS = 2;
  private static final int REMOTE_ADDRESS = 3;
  private static final int REMOTE_KEY = 4;
  private static final int OPERAND = 5;
  private static final int EXPECTED = 6;
  private static final int DESTINATION = 7;
  private static final int SEGMENTS = 8;

  private static final int SEGMENT_ADDRESS = 0;
  private static final int SEGMENT_LENGTH = 1;
  private static final int SEGMENT_KEY = 2;
  private static final int SEGMENT_WORDS = 3;

  private final long[] words;
  private final @Nullable RequestExtension[] extensions;
  private final int stride;
  private int size;

  public Requests(int capacity, int maxSegments) {
    stride = SEGMENTS + maxSegments * SEGMENT_WORDS;
    words = new long[capacity * stride];
    extensions = new RequestExtension[capacity];
  }

  public int size() {
    return size;
  }

  /** Returns the value that the request's completion must carry. All 64 bits count. */
  public long token(int request) {
    return words[request * stride + TOKEN];
  }

  public Opcode opcode(int request) {
    return Opcode.of((int) (words[request * stride + OPCODE_AND_FLAGS] >>> 32));
  }

  /** Returns the flags that {@link SendBatch} defines. */
  public int flags(int request) {
    return (int) words[request * stride + OPCODE_AND_FLAGS];
  }

  /** Returns the sum of the segments' lengths. */
  public int length(int request) {
    return (int) (words[request * stride + LENGTH_AND_SEGMENTS] >>> 32);
  }

  public int segments(int request) {
    return (int) words[request * stride + LENGTH_AND_SEGMENTS];
  }

  public long remoteAddress(int request) {
    return words[request * stride + REMOTE_ADDRESS];
  }

  public long remoteKey(int request) {
    return words[request * stride + REMOTE_KEY];
  }

  /** Returns the immediate data (its low 32 bits), the addend, or the value to swap in. */
  public long operand(int request) {
    return words[request * stride + OPERAND];
  }

  /** Returns the value that a compare-and-swap expects. */
  public long expected(int request) {
    return words[request * stride + EXPECTED];
  }

  /** Returns a request's extension, which is of a feature that the driver declared. */
  public @Nullable RequestExtension extension(int request) {
    return (flags(request) & SendBatch.EXTENDED) == 0 ? null : extensions[request];
  }

  /** Returns the imported destination of a request on a message queue pair. */
  public long destination(int request) {
    return words[request * stride + DESTINATION];
  }

  public long segmentAddress(int request, int segment) {
    return words[at(request, segment) + SEGMENT_ADDRESS];
  }

  public int segmentLength(int request, int segment) {
    return (int) words[at(request, segment) + SEGMENT_LENGTH];
  }

  public long segmentKey(int request, int segment) {
    return words[at(request, segment) + SEGMENT_KEY];
  }

  /** Sets how many requests count. This and the other setters are for the manager. */
  public void setSize(int requests) {
    size = requests;
  }

  public void setRequest(
      int request, long token, Opcode opcode, int flags, int length, int segments) {
    int at = request * stride;
    words[at + TOKEN] = token;
    words[at + OPCODE_AND_FLAGS] = (long) opcode.ordinal() << 32 | flags;
    words[at + LENGTH_AND_SEGMENTS] = (long) length << 32 | segments;
  }

  public void setRemote(int request, long address, long key) {
    words[request * stride + REMOTE_ADDRESS] = address;
    words[request * stride + REMOTE_KEY] = key;
  }

  public void setOperands(int request, long operand, long expected) {
    words[request * stride + OPERAND] = operand;
    words[request * stride + EXPECTED] = expected;
  }

  public void setDestination(int request, long destination) {
    words[request * stride + DESTINATION] = destination;
  }

  public void setExtension(int request, RequestExtension extension) {
    extensions[request] = extension;
  }

  public void setSegment(int request, int segment, long address, int length, long key) {
    int at = at(request, segment);
    words[at + SEGMENT_ADDRESS] = address;
    words[at + SEGMENT_LENGTH] = length;
    words[at + SEGMENT_KEY] = key;
  }

  private int at(int request, int segment) {
    return request * stride + SEGMENTS + segment * SEGMENT_WORDS;
  }
}
