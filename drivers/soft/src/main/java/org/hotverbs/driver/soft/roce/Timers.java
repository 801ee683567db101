package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Root;

/**
 * One deadline for each queue pair, in a binary heap. Nearly every acknowledgement postpones or
 * cancels a deadline, so those two only write a field, and the heap catches up when its key is due.
 */
public final class Timers {
  public static final long NEVER = Long.MAX_VALUE;
  private final DeviceState state;
  private boolean clockIsStale;

  Timers(DeviceState state) {
    this.state = state;
  }

  /** Says whether the times that follow may lie far in the past, as after a pause of the JVM. */
  public void setClockIsStale(boolean stale) {
    clockIsStale = stale;
  }

  /** Starts the wait for an acknowledgement. */
  void awaitAck(long qp, long now) {
    store(qp, Qp.DEADLINE_IS_ROUGH, clockIsStale ? 1 : 0);
    set(qp, now + load(qp, Qp.ACK_TIMEOUT_NANOS));
  }

  public void set(long qp, long deadline) {
    store(qp, Qp.DEADLINE, deadline);
    int position = (int) load(qp, Qp.TIMER_POSITION);
    if (position == 0) {
      position = (int) increase(state.root(), Root.TIMER_COUNT, 1);
    } else if (deadline >= load(qp, Qp.TIMER_KEY)) {
      return;
    }
    store(qp, Qp.TIMER_KEY, deadline);
    settle(qp, position);
  }

  void cancel(long qp) {
    store(qp, Qp.DEADLINE, NEVER);
  }

  /** Takes a queue pair out of the heap, as must happen before it is reset or freed. */
  void remove(long qp) {
    int position = (int) load(qp, Qp.TIMER_POSITION);
    if (position == 0) {
      return;
    }
    long last = at(size());
    increase(state.root(), Root.TIMER_COUNT, -1);
    store(qp, Qp.TIMER_POSITION, 0);
    if (last != qp) {
      settle(last, position);
    }
  }

  /** Returns a time before which nothing expires. */
  public long earliest() {
    return size() == 0 ? NEVER : key(1);
  }

  /** Removes and returns a queue pair whose deadline has passed, or returns 0. */
  long takeExpired(long now) {
    while (earliest() <= now) {
      long qp = at(1);
      remove(qp);
      long deadline = load(qp, Qp.DEADLINE);
      if (deadline <= now) {
        return qp;
      }
      if (deadline != NEVER) {
        set(qp, deadline);
      }
    }
    return 0;
  }

  private void settle(long qp, int start) {
    long key = load(qp, Qp.TIMER_KEY);
    int position = start;
    for (; position > 1 && key(position / 2) > key; position /= 2) {
      place(at(position / 2), position);
    }
    for (int child = 2 * position; child <= size(); child = 2 * position) {
      if (child < size() && key(child + 1) < key(child)) {
        child++;
      }
      if (key(child) >= key) {
        break;
      }
      place(at(child), position);
      position = child;
    }
    place(qp, position);
  }

  private void place(long qp, int position) {
    store(state.root(), field(position), qp);
    store(qp, Qp.TIMER_POSITION, position);
  }

  private int size() {
    return (int) load(state.root(), Root.TIMER_COUNT);
  }

  private long at(int position) {
    return load(state.root(), field(position));
  }

  private long key(int position) {
    return load(at(position), Qp.TIMER_KEY);
  }

  private static int field(int position) {
    return Root.TIMER_HEAP + (position - 1) * Long.BYTES;
  }
}
