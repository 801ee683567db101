package org.hotverbs.channel.internal.link;

/** The id of a request: its link's id, and below that its buffer's offset and its kind. */
final class RequestId {
  static final int SEND = 0;

  /** The receive for a read's answer, on the bulk queue. */
  static final int READ = 1;

  static final int RECEIVE = 2;
  static final int ANSWER = 3;

  /** Buffers' offsets are multiples of four. */
  private static final int KIND_MASK = 3;

  private RequestId() {}

  static long of(int link, int kind, int offset) {
    return (long) link << 32 | offset | kind;
  }

  static int link(long id) {
    return (int) (id >>> 32);
  }

  static int kind(long id) {
    return (int) id & KIND_MASK;
  }

  static int offset(long id) {
    return (int) id & ~KIND_MASK;
  }
}
