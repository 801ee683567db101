package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.packet.Syndrome;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Work;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;

/**
 * Short sends through a ring, at both ends. A ring loses nothing, so a run of them is charged,
 * counted and timed as one. It declines all that is unusual before it has changed anything, and
 * leaves that to the {@link Requester} and the {@link Responder}, whose packets and state it
 * shares.
 */
final class ShortPath {
  private static final int MAX_RUN = 64;

  /** No MTU is smaller. A run may exceed a window by this much for each send. */
  private static final int MAX_BYTES = Limits.MIN_MTU - Packet.CARRIED_ACK_BYTES;

  private static final int SEND = Opcode.SEND.ordinal();
  private static final int PLAIN_FLAGS = SendBatch.SIGNALLED | SendBatch.INLINE;

  private static final int HEADER =
      Packet.dataOpcode(false, true, true, false) << Packet.OPCODE_SHIFT
          | Packet.MIGRATED
          | Packet.DEFAULT_PARTITION;
  private static final int CARRIES_ACK = Packet.CARRIES_ACK << Packet.OPCODE_SHIFT;
  private static final int PAD = 3 << Packet.PAD_SHIFT;

  private final DeviceState state;
  private final Schedule schedule;
  private final Regions regions;
  private final QueuePairs queuePairs;
  private final CompletionRings completions;
  private final Completer completer;
  private final RingWriter rings;

  ShortPath(DeviceState state, Transport transport, Completer completer, RingWriter rings) {
    this.state = state;
    this.completer = completer;
    this.rings = rings;
    schedule = transport.schedule;
    regions = transport.regions;
    queuePairs = transport.queuePairs;
    completions = transport.completions;
  }

  /** Sends a run of a queue pair's next requests, and returns whether that was all of them. */
  boolean send(long qp, long now) {
    long first = load(qp, Qp.NEXT_SEQUENCE);
    if (!RingWriter.carries(qp)
        || load(qp, Qp.STATE) != Qp.CONNECTED
        || load(qp, Qp.RECOVERING) != 0
        || first != load(qp, Qp.HIGHEST_SEQUENCE)) {
      return false;
    }
    long requests = load(qp, Qp.SEND_RING);
    long index = load(qp, Qp.NEXT_REQUEST);
    long waiting = Ring.tail(requests) - index;
    long most = Math.min(Math.min(waiting, MAX_RUN), schedule.windows.room(qp));
    boolean carriesAck = waiting == 1 && Acknowledger.owesAckToCarry(qp);
    int count = 0;
    int bytes = 0;
    for (; count < most; count++) {
      int length =
          write(qp, Ring.slot(requests, index + count), first + count, carriesAck, waiting > 1);
      if (length == 0) {
        break;
      }
      bytes += length;
    }
    if (count > 0) {
      store(qp, Qp.NEXT_REQUEST, index + count);
      noteSent(qp, count, bytes, carriesAck, now);
    }
    return count == waiting;
  }

  /** Returns the packet's length, or 0 if it has declined the request. */
  private int write(long qp, long work, long sequence, boolean carriesAck, boolean inRun) {
    long flags = load(work, Work.FLAGS);
    int length = (int) load(work, Work.LENGTH);
    if (load(work, Work.OPCODE) != SEND
        || (flags & ~PLAIN_FLAGS) != 0
        || length == 0
        || length > MAX_BYTES) {
      return 0;
    }
    long segment = work + Work.SEND_SEGMENTS;
    long data =
        (flags & SendBatch.INLINE) != 0
            ? segment
            : regions.locate(qp, segment, length, Regions.LOCAL_READ);
    int headerBytes = Packet.BTH_BYTES + (carriesAck ? Packet.CARRIED_ACK_BYTES : 0);
    int pad = -length & 3;
    int bytes = headerBytes + length + pad;
    long at = data == 0 ? 0 : rings.reserveInUse(load(qp, Qp.OUTBOUND_RING), bytes, inRun);
    if (at == 0) {
      return 0;
    }
    Raw.putInt(at + bytes - Integer.BYTES, 0);
    Raw.copy(data, at + headerBytes, length);
    Packet.putInt(at, HEADER | pad << Packet.PAD_SHIFT | (carriesAck ? CARRIES_ACK : 0));
    Packet.putInt(at + 4, (int) load(qp, Qp.PEER_NUMBER));
    Packet.putInt(at + 8, ((int) sequence & Psn.MASK) | Packet.ACK_REQUEST);
    if (carriesAck) {
      Packet.putInt(at + Packet.BTH_BYTES, (int) load(qp, Qp.ACK_PSN));
    }
    rings.commit(bytes);
    return bytes;
  }

  private void noteSent(long qp, int packets, int bytes, boolean carriedAck, long now) {
    if (CongestionWindows.underWay(qp) == 0) {
      schedule.timers.awaitAck(qp, now);
    }
    store(qp, Qp.HIGHEST_SEQUENCE, increase(qp, Qp.NEXT_SEQUENCE, packets));
    schedule.windows.charge(qp, packets, bytes);
    state.countSharedPackets(packets, bytes);
    if (carriedAck) {
      store(qp, Qp.OWED_SYNDROME, 0);
      schedule.responders.remove(qp);
    }
  }

  /**
   * Returns whether it has taken a packet. It reads each header once, as the peer may change it.
   */
  boolean receive(long at, int bytes, Endpoint source, long now) {
    int word = Packet.intAt(at);
    boolean carriesAck = (word & ~PAD) == (HEADER | CARRIES_ACK);
    int headerBytes = Packet.BTH_BYTES + (carriesAck ? Packet.CARRIED_ACK_BYTES : 0);
    int length = bytes - headerBytes - ((word & PAD) >>> Packet.PAD_SHIFT);
    if ((!carriesAck && (word & ~PAD) != HEADER)
        || length < 1
        || length > MAX_BYTES
        || bytes % 4 != 0) {
      return false;
    }
    long qp = queuePairs.find(Packet.intAt(at + 4) & Psn.MASK);
    int psn = Packet.intAt(at + 8) & Psn.MASK;
    if (qp == 0
        || load(qp, Qp.STATE) != Qp.CONNECTED
        || load(qp, Qp.EXPECTED_PSN) != psn
        || load(qp, Qp.INBOUND_KIND) != 0
        || !source.isPeerOf(qp)) {
      return false;
    }
    long receives = load(qp, Qp.RECEIVE_RING);
    long head = Ring.head(receives);
    long receive = Ring.slot(receives, head);
    long into =
        head == Ring.tail(receives) || load(receive, Work.LENGTH) == 0
            ? 0
            : regions.locate(qp, receive + Work.RECEIVE_SEGMENTS, length, Regions.LOCAL_WRITE);
    if (into == 0) {
      return false;
    }
    if (carriesAck) {
      completer.onCarriedAck(qp, Packet.intAt(at + Packet.BTH_BYTES) & Psn.MASK, now);
    }
    Raw.copy(at + headerBytes, into, length);
    Ring.consume(receives, head + 1);
    completions.receivedWhole(qp, receive, length);
    store(qp, Qp.ACK_PSN, psn);
    Responder.accept(qp, 1, true);
    store(qp, Qp.OWED_SYNDROME, Syndrome.ACK);
    schedule.responders.add(qp);
    return true;
  }
}
