package org.hotverbs.manager.internal.handles;

import java.util.stream.IntStream;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.jspecify.annotations.Nullable;

/** The ledger of a shared receive queue, whose requests end in any order. A ticket is a slot. */
final class SharedLedger extends Ledger {
  private final Binding binding;
  // A ring: the poller puts slots in at retired + depth, and the poster takes them out at posted.
  private final int[] freeSlots;

  SharedLedger(Binding binding, int depth) {
    super(depth);
    this.binding = binding;
    this.freeSlots = IntStream.rangeClosed(0, mask).toArray();
  }

  @Override
  int ticket(int sequence) {
    return freeSlots[sequence & mask];
  }

  @Override
  void succeeded(
      int ticket,
      CompletionQueueHandle.Collector out,
      int queuePair,
      @Nullable Opcode received,
      int length,
      long immediate) {
    if (isOutstanding(ticket)) {
      out.add(
          id(ticket),
          Status.SUCCESS,
          received != null ? received : Opcode.RECEIVE,
          queuePair,
          length,
          immediate);
      retire(ticket);
    }
  }

  @Override
  void failed(int ticket, CompletionQueueHandle.Collector out, int queuePair, Status status) {
    if (isOutstanding(ticket)) {
      out.add(id(ticket), status, Opcode.RECEIVE, queuePair, 0, Completions.NO_IMMEDIATE);
      retire(ticket);
      QueuePairHandle user = binding.queuePairs.get(queuePair);
      // A flush only follows from a stop that is known already, and may come after a reset.
      if (user != null && status != Status.FLUSHED) {
        out.stop(user, status);
      }
    }
  }

  @Override
  void flush(Backlog out, Status status, String cause) {
    for (int ticket = 0; ticket < depth; ticket++) {
      if (isOutstanding(ticket)) {
        out.addFailure(id(ticket), status, Opcode.RECEIVE, 0, cause);
        retire(ticket);
      }
    }
  }

  private boolean isOutstanding(int ticket) {
    return outstanding() > 0 && ticket >= 0 && ticket < depth && has(ticket, PRESENT);
  }

  private void retire(int ticket) {
    int retired = retired();
    erase(ticket);
    freeSlots[(retired + depth) & mask] = ticket;
    retireUpTo(retired + 1);
  }
}
