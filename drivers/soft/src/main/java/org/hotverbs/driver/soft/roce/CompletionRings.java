package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.driver.soft.state.SlotTable;
import org.hotverbs.driver.soft.state.Work;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.CompletionSink;
import org.jspecify.annotations.Nullable;

/** Completion queues: the engine fills them, and the polling thread empties them without a lock. */
public final class CompletionRings {
  private static final int TOKEN = 0;
  private static final int STATUS = 8;
  private static final int OPCODE = 10;
  private static final int QUEUE_PAIR = 12;
  private static final int LENGTH = 16;
  private static final int IMMEDIATE = 24;
  private static final int BYTES = 32;

  private final DeviceState state;
  private final Wakeups wakeups;
  private final SlotTable slots;

  CompletionRings(DeviceState state, Wakeups wakeups) {
    this.state = state;
    this.wakeups = wakeups;
    slots =
        new SlotTable(state, Root.COMPLETION_QUEUES, Limits.COMPLETION_QUEUES, "completion queues");
  }

  public long create(int capacity) {
    int slot = slots.findFree();
    long cq = Ring.create(state.holdings(), capacity, BYTES);
    store(cq, Ring.TAG, slot + 1);
    slots.set(slot, cq);
    return cq;
  }

  public void destroy(long cq) {
    arm(cq, null);
    slots.set(number(cq) - 1, 0);
    state.holdings().free(cq);
  }

  public void arm(long cq, @Nullable Runnable wakeup) {
    wakeups.arm(number(cq), wakeup);
  }

  /** Fires a queue's wake-up, if it is armed. */
  public void wake(long cq) {
    wakeups.fire(number(cq));
  }

  void sendEnded(long qp, long work, Status status) {
    add(load(qp, Qp.SEND_CQ), qp, work, status, Opcode.SEND, 0, 0);
  }

  /** Completes the receive that a queue pair holds. */
  void received(long qp, Opcode opcode, long length, long immediate) {
    store(qp, Qp.HOLDS_RECEIVE, 0);
    add(load(qp, Qp.RECEIVE_CQ), qp, qp + Qp.RECEIVE, Status.SUCCESS, opcode, length, immediate);
  }

  /** Completes a receive that was filled where it lay in its ring. */
  void receivedWhole(long qp, long receive, long length) {
    add(
        load(qp, Qp.RECEIVE_CQ),
        qp,
        receive,
        Status.SUCCESS,
        Opcode.RECEIVE,
        length,
        Completions.NO_IMMEDIATE);
  }

  void receiveFailed(long qp, Status status) {
    store(qp, Qp.HOLDS_RECEIVE, 0);
    add(load(qp, Qp.RECEIVE_CQ), qp, qp + Qp.RECEIVE, status, Opcode.RECEIVE, 0, 0);
  }

  public static int poll(long cq, CompletionSink sink, int max) {
    long head = Ring.head(cq);
    int count = (int) Math.min(max, Ring.tail(cq) - head);
    for (int i = 0; i < count; i++) {
      long entry = Ring.slot(cq, head + i);
      long token = load(entry, TOKEN);
      Status status = Status.of(Raw.getShort(entry + STATUS));
      Opcode opcode = Opcode.of(Raw.getShort(entry + OPCODE));
      if (status != Status.SUCCESS) {
        sink.failed(token, Raw.getInt(entry + QUEUE_PAIR), status);
      } else if (opcode == Opcode.SEND) {
        sink.sent(token);
      } else {
        sink.received(
            token,
            Raw.getInt(entry + QUEUE_PAIR),
            opcode,
            (int) load(entry, LENGTH),
            load(entry, IMMEDIATE));
      }
    }
    Ring.consume(cq, head + count);
    return count;
  }

  private void add(
      long cq, long qp, long work, Status status, Opcode opcode, long length, long immediate) {
    long tail = Ring.ownTail(cq);
    long entry = Ring.slot(cq, tail);
    store(entry, TOKEN, load(work, Work.TOKEN));
    Raw.putShort(entry + STATUS, status.ordinal());
    Raw.putShort(entry + OPCODE, opcode.ordinal());
    Raw.putInt(entry + QUEUE_PAIR, (int) load(qp, Qp.NUMBER));
    store(entry, LENGTH, length);
    store(entry, IMMEDIATE, immediate);
    Ring.publish(cq, tail + 1);
    wake(cq);
  }

  private static int number(long cq) {
    return (int) load(cq, Ring.TAG);
  }
}
