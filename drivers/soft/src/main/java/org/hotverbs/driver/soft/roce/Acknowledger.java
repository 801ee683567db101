package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.packet.Syndrome;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Reply;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Status;

/**
 * Sends what a responder owes, in sequence order: answers to reads and atomics, then one
 * acknowledgement for all else that has arrived.
 */
final class Acknowledger {
  private final DeviceState state;
  private final Schedule schedule;
  private final Regions regions;
  private final CompletionRings completions;
  private final Outbox outbox;
  private final Wakeups wakeups;

  Acknowledger(
      DeviceState state,
      Schedule schedule,
      Regions regions,
      CompletionRings completions,
      Outbox outbox,
      Wakeups wakeups) {
    this.state = state;
    this.schedule = schedule;
    this.regions = regions;
    this.completions = completions;
    this.outbox = outbox;
    this.wakeups = wakeups;
  }

  /** Says whether another read or atomic can be taken. If not, the peer will repeat it. */
  static boolean hasRoom(long qp) {
    return load(qp, Qp.REPLY_TAIL) - load(qp, Qp.REPLY_HEAD) < Reply.CAPACITY;
  }

  /** Says whether an ACK is all that is owed, and a request may carry it. */
  static boolean owesAckToCarry(long qp) {
    return load(qp, Qp.OWED_SYNDROME) == Syndrome.ACK
        && load(qp, Qp.PEER_READS_CARRIED_ACKS) != 0
        && load(qp, Qp.REPLY_HEAD) == load(qp, Qp.REPLY_TAIL);
  }

  void oweAck(long qp) {
    store(qp, Qp.OWED_SYNDROME, Syndrome.ACK);
    schedule.responders.add(qp);
  }

  /** Owes a NAK of the expected packet, and keeps quiet about those after it until it comes. */
  void oweNak(long qp, int syndrome) {
    store(qp, Qp.OWED_SYNDROME, syndrome);
    store(qp, Qp.GAP_REPORTED, 1);
    schedule.responders.add(qp);
  }

  /** Refuses the expected packet. The queue pair stops once the peer has been told. */
  void refuse(long qp, Refusal refusal) {
    state.count(refusal == Refusal.ACCESS ? Counter.ACCESS_ERRORS : Counter.INVALID_REQUESTS);
    store(qp, Qp.STATE, Qp.REFUSING);
    store(qp, Qp.REFUSAL, refusal.ordinal());
    oweNak(qp, refusal.syndrome);
  }

  void oweRead(long qp, Packet request, boolean repeated) {
    owe(
        qp,
        Packet.READ,
        request.psn(),
        request.remoteAddress(),
        request.remoteKey(),
        request.remoteLength(),
        repeated);
  }

  void oweAtomic(long qp, int psn, long result, boolean repeated) {
    owe(qp, Packet.ATOMIC, psn, result, 0, 0, repeated);
  }

  void takeTurn(long qp) {
    while (outbox.hasRoom()) {
      long head = load(qp, Qp.REPLY_HEAD);
      if (head == load(qp, Qp.REPLY_TAIL)) {
        sendOwedAcknowledgement(qp);
        return;
      }
      long reply = Reply.at(qp, head);
      if (load(reply, Reply.KIND) == Packet.READ) {
        sendReadResponse(qp, reply);
        if (load(qp, Qp.STATE) == Qp.STOPPED) {
          return;
        }
      } else {
        putAeth(
                outbox.begin(qp, Packet.OP_ATOMIC_RESPONSE, load(reply, Reply.PSN), 0, 0),
                qp,
                Syndrome.ACK)
            .putLong(load(reply, Reply.VALUE));
        outbox.finish(qp);
        store(qp, Qp.REPLY_HEAD, head + 1);
      }
    }
    schedule.responders.add(qp);
  }

  private void owe(
      long qp, int kind, int psn, long value, long key, long length, boolean repeated) {
    if (repeated) {
      forgetFrom(qp, psn);
    }
    if (!hasRoom(qp)) {
      return;
    }
    long reply = Reply.at(qp, increase(qp, Qp.REPLY_TAIL, 1) - 1);
    store(reply, Reply.KIND, kind);
    store(reply, Reply.PSN, psn);
    store(reply, Reply.VALUE, value);
    store(reply, Reply.KEY, key);
    store(reply, Reply.LENGTH, length);
    store(reply, Reply.PACKETS_SENT, 0);
    store(reply, Reply.REPEATED, repeated ? 1 : 0);
    schedule.responders.add(qp);
  }

  /** A peer that has gone back to a PSN asks again for all that follows it. */
  private static void forgetFrom(long qp, int psn) {
    while (load(qp, Qp.REPLY_TAIL) > load(qp, Qp.REPLY_HEAD)) {
      long newest = Reply.at(qp, load(qp, Qp.REPLY_TAIL) - 1);
      if (Psn.distance(load(newest, Reply.PSN), psn)
          >= Psn.packets(load(newest, Reply.LENGTH), (int) load(qp, Qp.MTU))) {
        return;
      }
      increase(qp, Qp.REPLY_TAIL, -1);
    }
  }

  private void sendReadResponse(long qp, long reply) {
    long position = load(reply, Reply.PACKETS_SENT);
    long psn = load(reply, Reply.PSN) + position;
    long offset = position * load(qp, Qp.MTU);
    long rest = load(reply, Reply.LENGTH) - offset;
    int length = (int) Math.min(load(qp, Qp.MTU), rest);
    long source =
        regions.resolve(
            qp,
            load(reply, Reply.KEY),
            load(reply, Reply.VALUE) + offset,
            rest,
            Regions.REMOTE_READ);
    if (source == 0 && rest > 0) {
      state.count(Counter.ACCESS_ERRORS);
      sendAcknowledgement(qp, psn, Syndrome.ACCESS_ERROR);
      increase(qp, Qp.REPLY_HEAD, 1);
      // A stray copy of a read that has long been answered must not end the connection.
      if (load(reply, Reply.REPEATED) == 0) {
        fail(qp, Refusal.ACCESS);
      }
      return;
    }
    boolean last = length == rest;
    Outbox headers =
        outbox.begin(qp, Packet.readResponseOpcode(position == 0, last), psn, 0, length);
    if (position == 0 || last) {
      putAeth(headers, qp, Syndrome.ACK);
    }
    if (length > 0) {
      Raw.copy(source, outbox.dataAddress(), length);
    }
    outbox.finish(qp);
    store(reply, Reply.PACKETS_SENT, position + 1);
    if (last) {
      increase(qp, Qp.REPLY_HEAD, 1);
    }
  }

  private void sendOwedAcknowledgement(long qp) {
    int syndrome = (int) load(qp, Qp.OWED_SYNDROME);
    if (syndrome == 0) {
      return;
    }
    store(qp, Qp.OWED_SYNDROME, 0);
    sendAcknowledgement(
        qp, load(qp, syndrome == Syndrome.ACK ? Qp.ACK_PSN : Qp.EXPECTED_PSN), syndrome);
    if (load(qp, Qp.STATE) == Qp.REFUSING) {
      fail(qp, Refusal.of(qp));
    }
  }

  private void sendAcknowledgement(long qp, long psn, int syndrome) {
    // Only a software device names its port, so no NIC sees the reserved bit.
    int flags = load(qp, Qp.PEER_SOURCE_PORT) != 0 ? Packet.READS_CARRIED_ACKS : 0;
    putAeth(outbox.begin(qp, Packet.OP_ACKNOWLEDGE, psn, flags, 0), qp, syndrome);
    outbox.finish(qp);
  }

  private void fail(long qp, Refusal refusal) {
    schedule.stop(qp);
    store(qp, Qp.REFUSAL, refusal.ordinal());
    if (refusal.receiveStatus != Status.FLUSHED) {
      completions.receiveFailed(qp, refusal.receiveStatus);
    }
    // With two completion queues, a thread that waits only for sends would not hear of it.
    if (refusal.receiveStatus == Status.FLUSHED
        || load(qp, Qp.RECEIVE_CQ) != load(qp, Qp.SEND_CQ)) {
      schedule.failures.add(qp);
      wakeups.fire(Wakeups.EVENTS);
    }
  }

  private static Outbox putAeth(Outbox headers, long qp, int syndrome) {
    return headers.putInt(syndrome << 24 | ((int) load(qp, Qp.MESSAGES) & Psn.MASK));
  }
}
