package org.hotverbs.rdma;

/** What a request does, or did. */
public enum Opcode {
  SEND,
  WRITE,
  READ,
  COMPARE_AND_SWAP,
  FETCH_AND_ADD,
  /** A receive, which a peer's send fills. */
  RECEIVE,
  /** A receive that a peer's write with immediate data used up. Its buffer is untouched. */
  RECEIVE_WRITE;

  private static final Opcode[] ALL = values();

  /** Returns the opcode with that ordinal, without allocating. */
  public static Opcode of(int ordinal) {
    return ALL[ordinal];
  }
}
