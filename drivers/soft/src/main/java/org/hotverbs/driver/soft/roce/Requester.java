package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.shm.SharedRing;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Work;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;

/** Turns posted requests into packets. {@link Completer} deals with the answers. */
final class Requester {
  /**
   * A long read is asked for in parts of this many packets, so that the windows pace the answer.
   * The parts are fixed, since a repeated request must lie within one that the peer has seen.
   */
  static final int READ_PART_PACKETS = 16;

  private static final int ACK_EVERY_PACKETS = 16;

  private final DeviceState state;
  private final Schedule schedule;
  private final CongestionWindows windows;
  private final Regions regions;
  private final Outbox outbox;
  private final Completer completer;

  Requester(
      DeviceState state, Schedule schedule, Regions regions, Outbox outbox, Completer completer) {
    this.state = state;
    this.schedule = schedule;
    this.regions = regions;
    this.outbox = outbox;
    this.completer = completer;
    windows = schedule.windows;
  }

  /** Sends until the queue pair must wait for its peer, or its turn is over. */
  void takeTurn(long qp, long now) {
    while (sendNext(qp, now)) {
      if (!outbox.hasRoom() || !windows.deviceHasRoom()) {
        schedule.senders.add(qp);
        return;
      }
    }
  }

  /** Sends one packet, if there is one that may go. */
  boolean sendNext(long qp, long now) {
    long ring = load(qp, Qp.SEND_RING);
    long index = load(qp, Qp.NEXT_REQUEST);
    if (index == Ring.tail(ring)
        || load(qp, Qp.STATE) != Qp.CONNECTED
        || load(qp, Qp.AWAITS_RECEIVER) != 0) {
      return false;
    }
    long work = Ring.slot(ring, index);
    long sequence = load(qp, Qp.NEXT_SEQUENCE);
    int position = (int) (sequence - load(work, Work.FIRST_SEQUENCE));
    if (position == 0
        && (load(work, Work.FLAGS) & SendBatch.FENCED) != 0
        && load(qp, Qp.READS_UNDER_WAY) > 0) {
      return false;
    }
    Opcode opcode = Opcode.of((int) load(work, Work.OPCODE));
    int packets =
        opcode == Opcode.SEND || opcode == Opcode.WRITE
            ? sendData(qp, work, opcode == Opcode.WRITE, sequence, position)
            : sendQuestion(qp, work, opcode, sequence, position);
    if (packets == 0) {
      return false;
    }
    outbox.finish(qp);
    if (CongestionWindows.underWay(qp) == 0) {
      schedule.timers.awaitAck(qp, now);
    }
    long next = increase(qp, Qp.NEXT_SEQUENCE, packets);
    if (next <= load(qp, Qp.HIGHEST_SEQUENCE)) {
      state.count(Counter.RETRANSMITTED_PACKETS);
    } else {
      store(qp, Qp.HIGHEST_SEQUENCE, next);
    }
    if (next == load(work, Work.END_SEQUENCE)) {
      store(qp, Qp.NEXT_REQUEST, index + 1);
    }
    return true;
  }

  /**
   * Writes a packet of a send or a write; returns the sequence numbers used, or 0 if it must wait.
   */
  private int sendData(long qp, long work, boolean write, long sequence, int position) {
    if (!windows.admits(qp, 1)) {
      return 0;
    }
    long mtu = load(qp, Qp.MTU);
    long total = load(work, Work.LENGTH);
    long flags = load(work, Work.FLAGS);
    long offset = position * mtu;
    int packets = total - offset > mtu ? runOf(qp, total - offset) : 1;
    int length = (int) Math.min(packets * mtu, total - offset);
    boolean last = offset + length == total;
    boolean immediate = last && (flags & SendBatch.IMMEDIATE) != 0;
    // The last packet before any wait asks too, or the wait would end in a timeout.
    boolean requestAck =
        last
            || packets > 1
            || (position + 1) % ACK_EVERY_PACKETS == 0
            || windows.closesWith(qp, length)
            || !outbox.hasRoomAfter(length);
    // A lone reply saves the ACK its packet. After others, the ACK ends their batch for free.
    boolean carriesAck =
        Acknowledger.owesAckToCarry(qp)
            && CongestionWindows.waiting(qp) == 1
            && outbox.batchCount() == 0
            && length + Packet.CARRIED_ACK_BYTES <= mtu;
    Outbox headers =
        outbox.begin(
            qp,
            Packet.dataOpcode(write, position == 0, last, immediate)
                + (carriesAck ? Packet.CARRIES_ACK : 0),
            sequence,
            requestAck ? Packet.ACK_REQUEST : 0,
            length);
    if (carriesAck) {
      headers.putInt((int) load(qp, Qp.ACK_PSN));
    }
    if (write && position == 0) {
      putRemote(headers, work, 0).putInt((int) total);
    }
    if (immediate) {
      headers.putInt((int) load(work, Work.OPERAND));
    }
    long segments = work + Work.SEND_SEGMENTS;
    if ((flags & SendBatch.INLINE) != 0) {
      Raw.copy(segments + offset, outbox.dataAddress(), length);
    } else if (!regions.gather(qp, segments, offset, outbox.dataAddress(), length)) {
      // Completions keep their order, so the failure waits until this request is the oldest.
      if (load(qp, Qp.NEXT_REQUEST) == Ring.head(load(qp, Qp.SEND_RING))) {
        completer.failOldest(qp, Status.LOCAL_PROTECTION_ERROR);
      }
      return 0;
    }
    if (carriesAck) {
      store(qp, Qp.OWED_SYNDROME, 0);
      schedule.responders.remove(qp);
    }
    state.countRun(packets, Counter.SENT_PACKETS, Counter.SHM_SENT_PACKETS);
    windows.charge(qp, packets, length);
    return packets;
  }

  /** Returns how many packets of a message's rest can go as one record of a ring, or else 1. */
  private int runOf(long qp, long bytesLeft) {
    int mtu = (int) load(qp, Qp.MTU);
    long most = Math.min(Math.min(bytesLeft, SharedRing.RUN_BYTES), windows.room(qp) * mtu);
    return most > mtu && outbox.takesRun(qp, (int) most) ? Psn.packets(most, mtu) : 1;
  }

  /** As {@link #sendData}, for a read or an atomic. */
  private int sendQuestion(long qp, long work, Opcode opcode, long sequence, int position) {
    int packets =
        (int)
            Math.min(
                READ_PART_PACKETS - position % READ_PART_PACKETS,
                load(work, Work.END_SEQUENCE) - sequence);
    if (load(qp, Qp.READS_UNDER_WAY) >= load(qp, Qp.READ_DEPTH) || !windows.admits(qp, packets)) {
      return 0;
    }
    long mtu = load(qp, Qp.MTU);
    long offset = position * mtu;
    int length = (int) Math.min(packets * mtu, load(work, Work.LENGTH) - offset);
    if (opcode == Opcode.READ) {
      putRemote(outbox.begin(qp, Packet.OP_READ, sequence, Packet.ACK_REQUEST, 0), work, offset)
          .putInt(length);
    } else {
      boolean adds = opcode == Opcode.FETCH_AND_ADD;
      putRemote(
              outbox.begin(
                  qp,
                  adds ? Packet.OP_FETCH_AND_ADD : Packet.OP_COMPARE_AND_SWAP,
                  sequence,
                  Packet.ACK_REQUEST,
                  0),
              work,
              0)
          .putLong(load(work, Work.OPERAND))
          .putLong(adds ? 0 : load(work, Work.EXPECTED));
    }
    increase(qp, Qp.READS_UNDER_WAY, 1);
    windows.charge(qp, packets, length);
    return packets;
  }

  private static Outbox putRemote(Outbox headers, long work, long offset) {
    return headers
        .putLong(load(work, Work.REMOTE_ADDRESS) + offset)
        .putInt((int) load(work, Work.REMOTE_KEY));
  }
}
