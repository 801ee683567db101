package org.hotverbs.rdma.ascend;

import org.jspecify.annotations.Nullable;

/**
 * Where a queue pair lies in the NPU's memory. All addresses are the NPU's.
 *
 * @param doorbellIndex what {@code rtRDMADBSend} knows its send doorbell by
 * @param buffer holds the send and the receive ring
 * @param pool needed with 2 MiB pages. It holds, each rounded up to 4 KiB and in this order: the
 *     send completions' ring and doorbell, the same for receives, the buffer, and the send and
 *     receive doorbells
 */
public record QueueLayout(
    int number,
    int doorbellIndex,
    Span buffer,
    WorkRing send,
    WorkRing receive,
    CompletionRing sendCompletions,
    CompletionRing receiveCompletions,
    @Nullable Pool pool) {

  /** A range of the NPU's memory. */
  public record Span(long address, int length) {}

  /**
   * A ring of requests.
   *
   * @param offset of its first slot in the buffer
   * @param maxOutstanding at most {@code slots}
   */
  public record WorkRing(
      int offset, int slots, int slotBytes, int maxOutstanding, int maxSegments, Span doorbell) {}

  /** A ring of completions, with the word that tells the NPU how far it has been read. */
  public record CompletionRing(int number, int entries, int entryBytes, Span ring, Span doorbell) {}

  /**
   * A range that is mapped in one piece.
   *
   * @param index from 0 to 10239, and not that of another live queue pair
   */
  public record Pool(int index, Span span) {}
}
