package org.hotverbs.manager.internal.handles;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.hotverbs.manager.internal.concurrent.Padded;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.jspecify.annotations.Nullable;

/**
 * The requests that a queue has accepted and not yet retired, so that each can be completed even
 * when the device or the driver never will. The poster adds entries inside the queue's gate, and
 * the poller retires them inside the completion queue's.
 *
 * <p>A request's token is this ledger's tag in the high half, and a ticket in the low half.
 */
abstract sealed class Ledger extends Padded permits OrderedLedger, SharedLedger {
  private static final VarHandle POSTED = field(MethodHandles.lookup(), "posted");
  private static final VarHandle RETIRED = field(MethodHandles.lookup(), "retired");

  static final int WANTED = 1 << 8;
  static final int PRESENT = 1 << 9;
  private static final int OPCODE_MASK = 0xff;

  final int depth;
  final int mask;

  // The poster's and the poller's counters are a cache line from each other and from all else. Only
  // their low halves count.
  private long posted;
  @SuppressWarnings("unused")
  private long between1, between2, between3, between4, between5, between6, between7;

  @SuppressWarnings("unused")
  private long retired;

  @SuppressWarnings("unused")
  private long after1, after2, after3, after4, after5, after6, after7;

  // For each slot: the application's id; then length, flags and opcode.
  private final long[] entries;
  private int tag;
  private @Nullable CompletionCredits credits;

  Ledger(int depth) {
    this.depth = depth;
    int slots = depth == 1 ? 1 : Integer.highestOneBit(depth - 1) * 2;
    this.mask = slots - 1;
    this.entries = new long[slots * 2];
  }

  /** Returns the ticket of the request that is posted as number {@code sequence}. */
  abstract int ticket(int sequence);

  /**
   * Retires a request that succeeded, and reports it if that is wanted. A stale ticket is ignored.
   */
  abstract void succeeded(
      int ticket,
      CompletionQueueHandle.Collector out,
      int queuePair,
      @Nullable Opcode received,
      int length,
      long immediate);

  /** Takes note of a request that failed, and has its queue pair stopped. */
  abstract void failed(
      int ticket, CompletionQueueHandle.Collector out, int queuePair, Status status);

  /** Retires every request with an error. The caller is inside both gates. */
  abstract void flush(Backlog out, Status status, String cause);

  final int tag() {
    return tag;
  }

  final void setTag(int fromCompletionQueue) {
    tag = fromCompletionQueue;
  }

  /** Has each request that retires give its entry back to an overcommitted completion queue. */
  final void setBookings(@Nullable CompletionCredits ofCompletionQueue) {
    credits = ofCompletionQueue;
  }

  final int outstanding() {
    int oldest = retired();
    return posted() - oldest;
  }

  /** Writes the entry {@code ahead} places past the last one posted, and returns its token. */
  final long prepare(int ahead, long id, Opcode opcode, int length, boolean wanted) {
    int ticket = ticket((int) posted + ahead);
    int at = (ticket & mask) * 2;
    entries[at] = id;
    entries[at + 1] = (long) length << 32 | PRESENT | (wanted ? WANTED : 0) | opcode.ordinal();
    return (long) tag << 32 | Integer.toUnsignedLong(ticket);
  }

  /** Counts prepared entries as posted, before the driver sees them: they may complete at once. */
  final void publish(int count) {
    POSTED.setRelease(this, posted + count);
  }

  /** Takes back the last entries, which the driver did not accept. */
  final void withdraw(int count) {
    publish(-count);
    for (int i = 0; i < count; i++) {
      erase(ticket((int) posted + i));
    }
  }

  final int posted() {
    return (int) (long) POSTED.getAcquire(this);
  }

  final int retired() {
    return (int) (long) RETIRED.getAcquire(this);
  }

  final void retireUpTo(int sequence) {
    if (credits != null) {
      credits.release(sequence - retired());
    }
    RETIRED.setRelease(this, (long) sequence);
  }

  final long id(int ticket) {
    return entries[(ticket & mask) * 2];
  }

  final int length(int ticket) {
    return (int) (entries[(ticket & mask) * 2 + 1] >>> 32);
  }

  final Opcode opcode(int ticket) {
    return Opcode.of((int) entries[(ticket & mask) * 2 + 1] & OPCODE_MASK);
  }

  final boolean has(int ticket, int flag) {
    return (entries[(ticket & mask) * 2 + 1] & flag) != 0;
  }

  final void erase(int ticket) {
    entries[(ticket & mask) * 2 + 1] = 0;
  }
}
