package org.hotverbs.rdma;

/** Receives to be posted. See {@link RequestBatch} for its rules. */
public final class ReceiveBatch extends RequestBatch {
  public ReceiveBatch() {}

  public ReceiveBatch clear() {
    removeAll();
    return this;
  }

  /** Adds a receive with no memory: enough for an empty send, or a write with immediate data. */
  public ReceiveBatch receive(long id) {
    addRequest(id);
    return this;
  }

  public ReceiveBatch receive(long id, LocalMemory memory, long offset, int length) {
    addRequest(id, memory, offset, length);
    return this;
  }

  /** Adds memory to the last receive, to be filled after what it already has. */
  public ReceiveBatch segment(LocalMemory memory, long offset, int length) {
    addSegment(memory, offset, length);
    return this;
  }
}
