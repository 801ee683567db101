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

  /** Returns the opcode with that ordinal, without allocating. */
  public static Opcode of(int ordinal) {
    // Unlike a look-up in a table, this gives the compiler a constant and the processor no wait.
    return switch (ordinal) {
      case 0 -> SEND;
      case 1 -> WRITE;
      case 2 -> READ;
      case 3 -> COMPARE_AND_SWAP;
      case 4 -> FETCH_AND_ADD;
      case 5 -> RECEIVE;
      case 6 -> RECEIVE_WRITE;
      default -> throw new IndexOutOfBoundsException(ordinal);
    };
  }
}
