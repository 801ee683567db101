package org.hotverbs.rdma;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Sends, writes, reads and atomics to be posted. See {@link RequestBatch} for its rules. A request
 * is signalled unless marked otherwise, and the marks apply to the request added last:
 *
 * <pre>{@code
 * batch.clear()
 *     .write(1, data, 0, 4096, remote, 0).unsignalled()
 *     .send(2, header, 0, 16).immediate(7).inline();
 * }</pre>
 */
public final class SendBatch extends RequestBatch {
  /** Flag: success yields a completion. */
  public static final int SIGNALLED = 1;

  /** Flag: starts only when earlier reads and atomics have finished. */
  public static final int FENCED = 2;

  /** Flag: the data is copied during the post. */
  public static final int INLINE = 4;

  /** Flag: carries immediate data. */
  public static final int IMMEDIATE = 8;

  /** Flag: has an {@link #extension(int)}. */
  public static final int EXTENDED = 16;

  public SendBatch() {}

  public SendBatch clear() {
    removeAll();
    return this;
  }

  /** Adds an empty send. */
  public SendBatch send(long id) {
    return describe(addRequest(id), Opcode.SEND, null, 0, 0, 0);
  }

  /** Adds a send, which fills the peer's oldest receive. */
  public SendBatch send(long id, LocalMemory from, long offset, int length) {
    return describe(addRequest(id, from, offset, length), Opcode.SEND, null, 0, 0, 0);
  }

  /** Adds a write into the peer's memory. */
  public SendBatch write(
      long id, LocalMemory from, long offset, int length, RemoteRegion to, long remoteOffset) {
    return describe(addRequest(id, from, offset, length), Opcode.WRITE, to, remoteOffset, 0, 0);
  }

  /** Adds a read from the peer's memory. */
  public SendBatch read(
      long id, LocalMemory into, long offset, int length, RemoteRegion from, long remoteOffset) {
    return describe(addRequest(id, into, offset, length), Opcode.READ, from, remoteOffset, 0, 0);
  }

  /**
   * Adds a compare-and-swap of an aligned 64-bit word of the peer's. The word's old value lands in
   * eight bytes of {@code result}, in native byte order.
   */
  public SendBatch compareAndSwap(
      long id,
      LocalMemory result,
      long offset,
      RemoteRegion target,
      long remoteOffset,
      long expected,
      long update) {
    return describe(
        addRequest(id, result, offset, Long.BYTES),
        Opcode.COMPARE_AND_SWAP,
        target,
        remoteOffset,
        update,
        expected);
  }

  /** Adds a fetch-and-add, whose result lands as that of {@link #compareAndSwap} does. */
  public SendBatch fetchAndAdd(
      long id,
      LocalMemory result,
      long offset,
      RemoteRegion target,
      long remoteOffset,
      long addend) {
    return describe(
        addRequest(id, result, offset, Long.BYTES),
        Opcode.FETCH_AND_ADD,
        target,
        remoteOffset,
        addend,
        0);
  }

  /** Adds memory to the last send, write or read, after what it already has. */
  public SendBatch segment(LocalMemory memory, long offset, int length) {
    if (Opcode.of(last().opcode) != Opcode.READ) {
      requireSendOrWrite("more segments");
    }
    addSegment(memory, offset, length);
    return this;
  }

  /**
   * Gives the last send or write a value for the peer's completion. A write then uses up a receive.
   */
  public SendBatch immediate(int value) {
    requireSendOrWrite("immediate data");
    last().operand = value;
    return mark(IMMEDIATE);
  }

  /**
   * Has the last send or write copied during the post; see {@link QueuePairOptions#inlineBytes()}.
   */
  public SendBatch inline() {
    requireSendOrWrite("inline data");
    return mark(INLINE);
  }

  /** Gives the last request something that only one kind of device does. */
  public SendBatch with(RequestExtension extension) {
    last().extension = Objects.requireNonNull(extension, "extension");
    return mark(EXTENDED);
  }

  /** Makes the last request wait for earlier reads and atomics. */
  public SendBatch fenced() {
    return mark(FENCED);
  }

  /** Makes the last request yield no completion unless it fails. */
  public SendBatch unsignalled() {
    last().flags &= ~SIGNALLED;
    return this;
  }

  public Opcode opcode(int request) {
    return Opcode.of(request(request).opcode);
  }

  public int flags(int request) {
    return request(request).flags;
  }

  public @Nullable RemoteRegion remote(int request) {
    return request(request).remote;
  }

  public @Nullable RequestExtension extension(int request) {
    return (flags(request) & EXTENDED) == 0 ? null : request(request).extension;
  }

  public long remoteOffset(int request) {
    return request(request).remoteOffset;
  }

  /** Returns a request's immediate data, addend, or the value that it swaps in. */
  public long operand(int request) {
    return request(request).operand;
  }

  /** Returns the value that a compare-and-swap expects. */
  public long expected(int request) {
    return request(request).expected;
  }

  private SendBatch describe(
      Request request,
      Opcode opcode,
      @Nullable RemoteRegion remote,
      long remoteOffset,
      long operand,
      long expected) {
    request.opcode = opcode.ordinal();
    request.flags = SIGNALLED;
    request.remoteOffset = remoteOffset;
    request.operand = operand;
    request.expected = expected;
    if (request.remote != remote) { // Storing a reference costs the collector's barriers.
      request.remote = remote;
    }
    return this;
  }

  private SendBatch mark(int flag) {
    last().flags |= flag;
    return this;
  }

  private void requireSendOrWrite(String what) {
    Opcode opcode = Opcode.of(last().opcode);
    if (opcode != Opcode.SEND && opcode != Opcode.WRITE) {
      throw new IllegalArgumentException("this request cannot have " + what + ": opcode=" + opcode);
    }
  }
}
