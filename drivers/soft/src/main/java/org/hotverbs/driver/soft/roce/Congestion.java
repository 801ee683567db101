package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Qp;

/**
 * RoCE's congestion control. A switch marks packets, their receiver sends a notification, and the
 * sender slows down. A notification may be lost, so those that are owed need not survive a swap.
 */
final class Congestion {
  /** A NIC cuts its rate at each notification, and expects them no closer than this. */
  private static final long INTERVAL_NANOS = 50_000;

  private static final int MAX_OWED = 16;

  private final DeviceState state;
  private final QueuePairs queuePairs;
  private final Outbox outbox;

  /** By number, since a queue pair may be destroyed meanwhile. */
  private final int[] owed = new int[MAX_OWED];

  private int owedCount;

  Congestion(DeviceState state, QueuePairs queuePairs, Outbox outbox) {
    this.state = state;
    this.queuePairs = queuePairs;
    this.outbox = outbox;
  }

  void onMarkedPacket(long qp, long now) {
    long last = load(qp, Qp.NOTIFIED_AT);
    if (owedCount < MAX_OWED && (last == 0 || now - last >= INTERVAL_NANOS)) {
      store(qp, Qp.NOTIFIED_AT, now);
      owed[owedCount++] = (int) load(qp, Qp.NUMBER);
    }
  }

  /** Halves the window once for all the packets that are under way. */
  void onNotification(long qp) {
    state.count(Counter.CNPS_RECEIVED);
    if (load(qp, Qp.UNACKED_SEQUENCE) >= load(qp, Qp.SLOWED_SEQUENCE)) {
      store(qp, Qp.SLOWED_SEQUENCE, load(qp, Qp.NEXT_SEQUENCE) + 1);
      CongestionWindows.halve(qp);
    }
  }

  void sendOwed() {
    while (owedCount > 0 && outbox.hasRoom()) {
      long qp = queuePairs.find(owed[--owedCount]);
      if (qp != 0 && load(qp, Qp.STATE) == Qp.CONNECTED) {
        outbox.begin(qp, Packet.OP_CONGESTION, 0, 0, 0).putLong(0).putLong(0);
        outbox.finish(qp);
        state.count(Counter.CNPS_SENT);
      }
    }
  }
}
