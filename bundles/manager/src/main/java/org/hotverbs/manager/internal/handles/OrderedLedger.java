package org.hotverbs.manager.internal.handles;

import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.jspecify.annotations.Nullable;

/** The ledger of one side of a queue pair, whose requests end in the order of their tickets. */
final class OrderedLedger extends Ledger {
  private final QueuePairHandle owner;
  private final int number;
  // The first failure that the device reported; nothing after it counts.
  private @Nullable Status failure;
  private int failedTicket;

  OrderedLedger(QueuePairHandle owner, int number, int depth) {
    super(depth);
    this.owner = owner;
    this.number = number;
  }

  @Override
  int ticket(int sequence) {
    return sequence;
  }

  @Override
  void succeeded(
      int ticket,
      CompletionQueueHandle.Collector out,
      int queuePair,
      @Nullable Opcode received,
      int length,
      long immediate) {
    int oldest = retired();
    if (!isOutstanding(ticket, oldest)) {
      return;
    }
    for (int earlier = oldest; earlier != ticket; earlier++) {
      if (has(earlier, WANTED)) {
        failed(earlier, out, number, Status.DEVICE_ERROR); // The driver skipped a completion.
        return;
      }
    }
    if (has(ticket, WANTED)) {
      out.add(
          id(ticket),
          Status.SUCCESS,
          received != null ? received : opcode(ticket),
          number,
          received != null ? length : length(ticket),
          immediate);
    }
    retireUpTo(ticket + 1);
  }

  /** Retires sends that succeeded, if they are the oldest outstanding; otherwise returns false. */
  boolean retireOldest(int first, int count, Completions out) {
    if (first != retired() || count <= 0 || !isOutstanding(first + count - 1, first)) {
      return false;
    }
    for (int i = 0; i < count; i++) {
      int ticket = first + i;
      if (has(ticket, WANTED)) {
        out.add(
            id(ticket),
            Status.SUCCESS,
            opcode(ticket),
            number,
            length(ticket),
            Completions.NO_IMMEDIATE,
            null);
      }
    }
    retireUpTo(first + count);
    return true;
  }

  @Override
  void failed(int ticket, CompletionQueueHandle.Collector out, int queuePair, Status status) {
    if (isOutstanding(ticket, retired())) {
      failure = status;
      failedTicket = ticket;
      out.stop(owner, status);
    }
  }

  @Override
  void flush(Backlog out, Status status, String cause) {
    int end = posted();
    for (int ticket = retired(); ticket != end; ticket++) {
      Status own = ticket == failedTicket && failure != Status.FLUSHED ? failure : null;
      out.addFailure(
          id(ticket),
          own != null ? own : status,
          opcode(ticket),
          number,
          // A cause that tells of this failure may add what lies behind it.
          own != null && !cause.contains(own.explanation()) ? own.explanation() : cause);
      retireUpTo(ticket + 1); // One by one, so that a flush that runs out of heap can be repeated.
    }
    failure = null;
  }

  private boolean isOutstanding(int ticket, int oldest) {
    return failure == null && ticket - oldest >= 0 && ticket - posted() < 0;
  }
}
