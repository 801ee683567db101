package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.shm.SharedRing;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Root;

/**
 * Limits what is under way. Each queue pair has a congestion window in packets. All of them share
 * the device's window, which is a part of a socket's buffer, so that many cannot overrun it.
 */
public final class CongestionWindows {
  private static final int FIRST_PACKETS = 32;
  private static final int MAX_PACKETS = 256;

  /** The kernel charges a socket for a packet's bookkeeping, and rounds its data up. */
  private static final int PACKET_OVERHEAD = 1024;

  /** A record's headers, and those of its acknowledgement. */
  private static final int RECORD_OVERHEAD = 72;

  private final DeviceState state;

  CongestionWindows(DeviceState state) {
    this.state = state;
  }

  static void open(long qp) {
    store(qp, Qp.WINDOW, FIRST_PACKETS);
    store(qp, Qp.WINDOW_THRESHOLD, MAX_PACKETS);
  }

  boolean deviceHasRoom() {
    return load(state.root(), Root.CHARGED) < load(state.root(), Root.WINDOW);
  }

  /**
   * Says whether a queue pair may add packets. It leaves a quarter of the device's window to
   * others.
   */
  boolean admits(long qp, int packets) {
    long underWay = underWay(qp);
    return underWay == 0
        || (underWay + packets <= load(qp, Qp.WINDOW) && load(qp, Qp.CHARGED) < queueShare());
  }

  /** Returns how many packets a queue pair may add in one run. */
  long room(long qp) {
    return load(qp, Qp.CHARGED) < queueShare() ? load(qp, Qp.WINDOW) - underWay(qp) : 0;
  }

  /** Says whether one more packet of this length closes either window. */
  boolean closesWith(long qp, int length) {
    long cost = cost(qp, 1, length);
    return underWay(qp) + 1 >= load(qp, Qp.WINDOW)
        || load(qp, Qp.CHARGED) + cost >= queueShare()
        || load(state.root(), Root.CHARGED) + cost >= load(state.root(), Root.WINDOW);
  }

  void charge(long qp, int packets, int length) {
    // Probes after a timeout are free, or dead peers would hold the window against live ones.
    if (load(qp, Qp.RETRIES) == 0) {
      adjust(qp, cost(qp, packets, length));
    }
  }

  /** Call this before the acknowledged packets stop counting as under way. */
  void acknowledged(long qp, long packets) {
    long underWay = underWay(qp);
    long charged = load(qp, Qp.CHARGED);
    adjust(qp, packets >= underWay ? -charged : -charged * packets / underWay);
    long window = load(qp, Qp.WINDOW);
    long threshold = load(qp, Qp.WINDOW_THRESHOLD);
    store(
        qp,
        Qp.WINDOW,
        window < threshold
            ? Math.min(threshold, window + packets)
            : Math.min(MAX_PACKETS, window + 1));
  }

  void releaseAll(long qp) {
    adjust(qp, -load(qp, Qp.CHARGED));
  }

  static void halve(long qp) {
    long half = Math.max(4, load(qp, Qp.WINDOW) / 2);
    store(qp, Qp.WINDOW_THRESHOLD, half);
    store(qp, Qp.WINDOW, half);
  }

  static void narrowToProbe(long qp) {
    store(qp, Qp.WINDOW, 1);
  }

  public static long underWay(long qp) {
    return load(qp, Qp.NEXT_SEQUENCE) - load(qp, Qp.UNACKED_SEQUENCE);
  }

  /** Returns how many packets are posted and not yet sent. */
  public static long waiting(long qp) {
    return load(qp, Qp.POSTED_SEQUENCE) - load(qp, Qp.NEXT_SEQUENCE);
  }

  private long queueShare() {
    return load(state.root(), Root.WINDOW) * 3 / 4;
  }

  /** A ring has its own window, so its packets take their share of the device's. */
  private long cost(long qp, int packets, int length) {
    return RingWriter.carries(qp)
        ? 1
            + ((long) packets * RECORD_OVERHEAD + length)
                * load(state.root(), Root.WINDOW)
                / SharedRing.WINDOW_BYTES
        : (long) packets * PACKET_OVERHEAD + 2L * length;
  }

  private void adjust(long qp, long amount) {
    increase(qp, Qp.CHARGED, amount);
    increase(state.root(), Root.CHARGED, amount);
  }
}
