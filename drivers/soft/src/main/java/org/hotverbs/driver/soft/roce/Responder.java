package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import java.lang.invoke.VarHandle;
import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.packet.Syndrome;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Limits;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Work;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Opcode;

/**
 * Carries out a peer's requests, each once and in order. {@link Acknowledger} sends the answers.
 */
final class Responder {
  private final DeviceState state;
  private final Regions regions;
  private final CompletionRings completions;
  private final Acknowledger acknowledger;

  Responder(
      DeviceState state, Regions regions, CompletionRings completions, Acknowledger acknowledger) {
    this.state = state;
    this.regions = regions;
    this.completions = completions;
    this.acknowledger = acknowledger;
  }

  /** A packet may be a run of them if it came through a ring. */
  void onRequest(long qp, Packet packet, boolean mayBeRun) {
    int ahead = Psn.distance(load(qp, Qp.EXPECTED_PSN), packet.psn());
    if (ahead > 0) {
      state.count(Counter.OUT_OF_SEQUENCE_REQUESTS);
      if (load(qp, Qp.GAP_REPORTED) == 0) {
        acknowledger.oweNak(qp, Syndrome.SEQUENCE_ERROR);
      }
    } else if (ahead < 0) {
      state.count(Counter.DUPLICATE_REQUESTS);
      RingWriter.distrust(qp); // The first answer may lie unread in the ring.
      answerAgain(qp, packet, -ahead);
    } else if (packet.kind() == Packet.UNSUPPORTED || !continuesMessage(qp, packet, mayBeRun)) {
      acknowledger.refuse(qp, Refusal.INVALID);
    } else {
      switch (packet.kind()) {
        case Packet.SEND -> send(qp, packet);
        case Packet.WRITE -> write(qp, packet);
        case Packet.READ -> read(qp, packet);
        default -> atomic(qp, packet);
      }
    }
  }

  private static boolean continuesMessage(long qp, Packet packet, boolean mayBeRun) {
    long mtu = load(qp, Qp.MTU);
    int bytes = packet.dataBytes();
    return load(qp, Qp.INBOUND_KIND) == (packet.isFirst() ? 0 : packet.kind())
        && (mayBeRun || bytes <= mtu)
        && (packet.isLast() || (bytes > 0 && (bytes & (mtu - 1)) == 0));
  }

  private void send(long qp, Packet packet) {
    if (packet.isFirst() && !takeReceive(qp)) {
      return;
    }
    long receive = qp + Qp.RECEIVE;
    long offset = load(qp, Qp.INBOUND_BYTES);
    long end = offset + packet.dataBytes();
    if (end > load(receive, Work.LENGTH)) {
      acknowledger.refuse(qp, Refusal.SHORT_RECEIVE);
    } else if (!regions.scatter(
        qp, receive + Work.RECEIVE_SEGMENTS, offset, packet.dataAddress(), packet.dataBytes())) {
      acknowledger.refuse(qp, Refusal.CLOSED_RECEIVE);
    } else {
      if (packet.isLast()) {
        completions.received(qp, Opcode.RECEIVE, end, packet.immediate());
      }
      acceptData(qp, packet, end);
    }
  }

  private void write(long qp, Packet packet) {
    if (packet.isFirst()) {
      store(qp, Qp.WRITE_ADDRESS, packet.remoteAddress());
      store(qp, Qp.WRITE_KEY, packet.remoteKey());
      store(qp, Qp.WRITE_LENGTH, packet.remoteLength());
    }
    long total = load(qp, Qp.WRITE_LENGTH);
    long offset = load(qp, Qp.INBOUND_BYTES);
    long end = offset + packet.dataBytes();
    if (total > Limits.MESSAGE_BYTES || (packet.isLast() ? end != total : end >= total)) {
      acknowledger.refuse(qp, Refusal.INVALID);
      return;
    }
    long target =
        regions.resolve(
            qp, load(qp, Qp.WRITE_KEY), load(qp, Qp.WRITE_ADDRESS), total, Regions.REMOTE_WRITE);
    // InfiniBand checks no key for an empty message.
    if (target == 0 && total > 0) {
      acknowledger.refuse(qp, Refusal.ACCESS);
      return;
    }
    if (packet.hasImmediate() && !takeReceive(qp)) {
      return;
    }
    if (total > 0) {
      VarHandle.releaseFence(); // Who spins on this packet's bytes must also see earlier packets.
      Raw.copy(packet.dataAddress(), target + offset, packet.dataBytes());
    }
    if (packet.hasImmediate()) {
      completions.received(qp, Opcode.RECEIVE_WRITE, total, packet.immediate());
    }
    acceptData(qp, packet, end);
  }

  private void read(long qp, Packet packet) {
    long length = packet.remoteLength();
    if (length > Limits.MESSAGE_BYTES) {
      acknowledger.refuse(qp, Refusal.INVALID);
    } else if (length > 0
        && regions.resolve(
                qp, packet.remoteKey(), packet.remoteAddress(), length, Regions.REMOTE_READ)
            == 0) {
      acknowledger.refuse(qp, Refusal.ACCESS);
    } else if (Acknowledger.hasRoom(qp)) {
      acknowledger.oweRead(qp, packet, false);
      acceptQuestion(qp, Psn.packets(length, (int) load(qp, Qp.MTU)));
    }
  }

  private void atomic(long qp, Packet packet) {
    long word =
        regions.resolve(
            qp, packet.remoteKey(), packet.remoteAddress(), Long.BYTES, Regions.REMOTE_ATOMIC);
    if (word == 0) {
      acknowledger.refuse(qp, Refusal.ACCESS);
    } else if (word % Long.BYTES != 0) {
      acknowledger.refuse(qp, Refusal.INVALID);
    } else if (Acknowledger.hasRoom(qp)) {
      long before =
          packet.opcode() == Packet.OP_FETCH_AND_ADD
              ? Raw.getAndAddLong(word, packet.atomicOperand())
              : Raw.compareAndExchangeLong(word, packet.atomicExpected(), packet.atomicOperand());
      long result = atomicResult(qp, increase(qp, Qp.ATOMICS_DONE, 1));
      Raw.putLong(result, packet.psn());
      Raw.putLong(result + Long.BYTES, before);
      acknowledger.oweAtomic(qp, packet.psn(), before, false);
      acceptQuestion(qp, 1);
    }
  }

  /** A repeated read is read again; a repeated atomic gets the result that was kept. */
  private void answerAgain(long qp, Packet packet, int behind) {
    if (packet.kind() == Packet.READ) {
      if (packet.remoteLength() <= Limits.MESSAGE_BYTES
          && Psn.packets(packet.remoteLength(), (int) load(qp, Qp.MTU)) <= behind) {
        acknowledger.oweRead(qp, packet, true);
      }
    } else if (packet.kind() == Packet.ATOMIC) {
      long newest = load(qp, Qp.ATOMICS_DONE);
      for (long number = newest; number > Math.max(0, newest - Limits.READ_DEPTH); number--) {
        long result = atomicResult(qp, number);
        if (Raw.getLong(result) == packet.psn()) {
          acknowledger.oweAtomic(qp, packet.psn(), Raw.getLong(result + Long.BYTES), true);
          return;
        }
      }
    } else if (load(qp, Qp.OWED_SYNDROME) == 0) {
      acknowledger.oweAck(qp);
    }
  }

  private boolean takeReceive(long qp) {
    if (WorkRings.takeReceive(qp)) {
      return true;
    }
    state.count(Counter.RNR_NAKS_SENT);
    acknowledger.oweNak(qp, Syndrome.TYPE_RNR | (int) load(qp, Qp.RNR_TIMER));
    return false;
  }

  private void acceptData(long qp, Packet packet, long bytesSoFar) {
    boolean last = packet.isLast();
    store(qp, Qp.INBOUND_KIND, last ? 0 : packet.kind());
    store(qp, Qp.INBOUND_BYTES, last ? 0 : bytesSoFar);
    int packets = Psn.packets(packet.dataBytes(), (int) load(qp, Qp.MTU));
    store(qp, Qp.ACK_PSN, (packet.psn() + packets - 1) & Psn.MASK);
    accept(qp, packets, last);
    state.countRun(packets, Counter.RECEIVED_PACKETS, Counter.SHM_RECEIVED_PACKETS);
    // A NAK that has not left yet is out of date, and becomes an ACK.
    if (packet.requestsAck() || load(qp, Qp.OWED_SYNDROME) != 0) {
      acknowledger.oweAck(qp);
    }
  }

  private static void acceptQuestion(long qp, int packets) {
    accept(qp, packets, true);
    // The answer acknowledges all before it.
    store(qp, Qp.OWED_SYNDROME, 0);
  }

  static void accept(long qp, int packets, boolean endsMessage) {
    store(qp, Qp.EXPECTED_PSN, (load(qp, Qp.EXPECTED_PSN) + packets) & Psn.MASK);
    store(qp, Qp.GAP_REPORTED, 0);
    if (endsMessage) {
      increase(qp, Qp.MESSAGES, 1);
    }
  }

  private static long atomicResult(long qp, long number) {
    return qp + Qp.ATOMIC_RESULTS + (number % Limits.READ_DEPTH) * Qp.ATOMIC_RESULT_BYTES;
  }
}
