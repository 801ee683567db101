package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.increase;
import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.packet.Syndrome;
import org.hotverbs.driver.soft.shm.RingWriter;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Root;
import org.hotverbs.driver.soft.state.Work;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;

/** Retires requests as their answers come, and goes back to the first unanswered one on a loss. */
final class Completer {
  private static final long ANSWERED = -1;
  private static final int SEND = Opcode.SEND.ordinal();
  private static final int WRITE = Opcode.WRITE.ordinal();

  private final DeviceState state;
  private final Schedule schedule;
  private final Regions regions;
  private final CompletionRings completions;

  Completer(DeviceState state, Schedule schedule, Regions regions, CompletionRings completions) {
    this.state = state;
    this.schedule = schedule;
    this.regions = regions;
    this.completions = completions;
  }

  void onResponse(long qp, Packet packet, long now) {
    long sequence = unanswered(qp, packet.psn());
    if (sequence == ANSWERED) {
      return;
    }
    boolean plain = packet.kind() == Packet.ACKNOWLEDGE;
    if (plain) {
      store(qp, Qp.PEER_READS_CARRIED_ACKS, packet.senderReadsCarriedAcks() ? 1 : 0);
    }
    boolean positive = plain && (packet.syndrome() & Syndrome.TYPE_MASK) == Syndrome.TYPE_ACK;
    // Every response also acknowledges all that came before it.
    if (!acknowledgeBefore(qp, positive ? sequence + 1 : sequence, now)) {
      repairLoss(qp);
    } else if (!plain) {
      takeAnswer(qp, packet, sequence, now);
    } else if (!positive) {
      onNak(qp, packet.syndrome(), now);
    }
  }

  void onCarriedAck(long qp, int psn, long now) {
    long sequence = unanswered(qp, psn);
    if (sequence == ANSWERED) {
      return;
    }
    store(qp, Qp.PEER_READS_CARRIED_ACKS, 1);
    if (!acknowledgeBefore(qp, sequence + 1, now)) {
      repairLoss(qp);
    }
  }

  /** Returns the sequence number of a packet that awaits its answer, or {@link #ANSWERED}. */
  private static long unanswered(long qp, int psn) {
    long unacked = load(qp, Qp.UNACKED_SEQUENCE);
    long sequence = unacked + Psn.distance(unacked, psn);
    return sequence >= unacked && sequence < load(qp, Qp.HIGHEST_SEQUENCE) ? sequence : ANSWERED;
  }

  /** Handles a deadline; returns true if the oldest packet should now be sent as a probe. */
  boolean onDeadline(long qp, long now) {
    if (load(qp, Qp.AWAITS_RECEIVER) != 0) {
      store(qp, Qp.AWAITS_RECEIVER, 0);
      schedule.senders.add(qp);
      return false;
    }
    if (load(qp, Qp.DEADLINE_IS_ROUGH) != 0) {
      schedule.timers.awaitAck(qp, now);
      return false;
    }
    state.count(Counter.ACK_TIMEOUTS);
    if (increase(qp, Qp.RETRIES, 1) > load(qp, Qp.RETRY_LIMIT)) {
      failOldest(qp, Status.RETRIES_EXCEEDED);
      return false;
    }
    RingWriter.distrust(qp);
    CongestionWindows.halve(qp);
    CongestionWindows.narrowToProbe(qp);
    goBack(qp);
    return true;
  }

  /** Stops a queue pair. The manager flushes the rest when it sees the failure. */
  void failOldest(long qp, Status status) {
    completions.sendEnded(qp, oldest(qp), status);
    schedule.stop(qp);
    // A thread that waits only for receives must hear of it too.
    if (load(qp, Qp.RECEIVE_CQ) != load(qp, Qp.SEND_CQ)
        && (load(qp, Qp.HOLDS_RECEIVE) != 0
            || (load(qp, Qp.SHARES_RECEIVES) == 0 && WorkRings.takeReceive(qp)))) {
      completions.receiveFailed(qp, Status.FLUSHED);
    }
  }

  /** Returns false if it meets a read or an atomic, whose answer must then have been lost. */
  private boolean acknowledgeBefore(long qp, long sequence, long now) {
    long unacked = load(qp, Qp.UNACKED_SEQUENCE);
    long reached = unacked;
    while (reached < sequence) {
      long work = oldest(qp);
      long opcode = load(work, Work.OPCODE);
      if (opcode != SEND && opcode != WRITE) {
        break;
      }
      reached = Math.min(sequence, load(work, Work.END_SEQUENCE));
      retireIfAnswered(qp, work, reached);
    }
    if (reached > unacked) {
      advance(qp, reached, now);
    }
    return reached >= sequence;
  }

  private void retireIfAnswered(long qp, long work, long sequence) {
    if (sequence == load(work, Work.END_SEQUENCE)) {
      long ring = load(qp, Qp.SEND_RING);
      Ring.consume(ring, Ring.head(ring) + 1);
      if ((load(work, Work.FLAGS) & SendBatch.SIGNALLED) != 0) {
        completions.sendEnded(qp, work, Status.SUCCESS);
      }
    }
  }

  private void takeAnswer(long qp, Packet packet, long sequence, long now) {
    long work = oldest(qp);
    Opcode opcode = Opcode.of((int) load(work, Work.OPCODE));
    long position = sequence - load(work, Work.FIRST_SEQUENCE);
    long offset = position * load(qp, Qp.MTU);
    int length = (int) Math.min(load(qp, Qp.MTU), load(work, Work.LENGTH) - offset);
    boolean read = packet.kind() == Packet.READ_RESPONSE;
    boolean fits =
        read
            ? opcode == Opcode.READ && packet.dataBytes() == length
            : opcode == Opcode.COMPARE_AND_SWAP || opcode == Opcode.FETCH_AND_ADD;
    if (!fits) {
      failOldest(qp, Status.BAD_RESPONSE);
      return;
    }
    if (!read) {
      store(state.root(), Root.SCRATCH, packet.atomicOperand());
    }
    if (!regions.scatter(
        qp,
        work + Work.SEND_SEGMENTS,
        offset,
        read ? packet.dataAddress() : state.root() + Root.SCRATCH,
        length)) {
      failOldest(qp, Status.LOCAL_PROTECTION_ERROR);
      return;
    }
    boolean endsPart =
        (position + 1) % Requester.READ_PART_PACKETS == 0
            || sequence + 1 == load(work, Work.END_SEQUENCE);
    // A late answer to a request from before going back is not counted as under way.
    if (endsPart && sequence < load(qp, Qp.NEXT_SEQUENCE)) {
      increase(qp, Qp.READS_UNDER_WAY, -1);
    }
    retireIfAnswered(qp, work, sequence + 1);
    advance(qp, sequence + 1, now);
  }

  private void onNak(long qp, int syndrome, long now) {
    if ((syndrome & Syndrome.TYPE_MASK) == Syndrome.TYPE_RNR) {
      awaitReceiver(qp, syndrome, now);
      return;
    }
    switch (syndrome) {
      case Syndrome.SEQUENCE_ERROR -> repairLoss(qp);
      case Syndrome.INVALID_REQUEST -> failOldest(qp, Status.REMOTE_INVALID_REQUEST);
      case Syndrome.ACCESS_ERROR -> failOldest(qp, Status.REMOTE_ACCESS_ERROR);
      case Syndrome.OPERATION_ERROR -> failOldest(qp, Status.REMOTE_OPERATION_ERROR);
      default -> state.count(Counter.MALFORMED_PACKETS);
    }
  }

  private void awaitReceiver(long qp, int syndrome, long now) {
    if (load(qp, Qp.AWAITS_RECEIVER) != 0) {
      return;
    }
    state.count(Counter.RNR_NAKS_RECEIVED);
    long limit = load(qp, Qp.RNR_RETRY_LIMIT);
    if (limit != ConnectOptions.RETRY_FOREVER && increase(qp, Qp.RNR_RETRIES, 1) > limit) {
      failOldest(qp, Status.RECEIVER_NOT_READY);
      return;
    }
    CongestionWindows.narrowToProbe(qp);
    goBack(qp);
    store(qp, Qp.RETRIES, 0);
    store(qp, Qp.AWAITS_RECEIVER, 1);
    schedule.timers.set(qp, now + Syndrome.rnrDelayNanos(syndrome));
  }

  private void repairLoss(long qp) {
    if (load(qp, Qp.RECOVERING) == 0) {
      CongestionWindows.halve(qp);
      goBack(qp);
      schedule.senders.add(qp);
    }
  }

  private void goBack(long qp) {
    store(qp, Qp.NEXT_SEQUENCE, load(qp, Qp.UNACKED_SEQUENCE));
    store(qp, Qp.NEXT_REQUEST, Ring.head(load(qp, Qp.SEND_RING)));
    store(qp, Qp.READS_UNDER_WAY, 0);
    store(qp, Qp.RECOVERING, 1);
    schedule.windows.releaseAll(qp);
    schedule.timers.cancel(qp);
  }

  /** Notes that all is answered up to, but not including, a sequence number. */
  private void advance(long qp, long sequence, long now) {
    long ring = load(qp, Qp.SEND_RING);
    schedule.windows.acknowledged(qp, sequence - load(qp, Qp.UNACKED_SEQUENCE));
    store(qp, Qp.UNACKED_SEQUENCE, sequence);
    store(qp, Qp.RETRIES, 0);
    store(qp, Qp.RNR_RETRIES, 0);
    store(qp, Qp.RECOVERING, 0);
    store(qp, Qp.AWAITS_RECEIVER, 0);
    if (sequence >= load(qp, Qp.NEXT_SEQUENCE)) {
      store(qp, Qp.NEXT_SEQUENCE, sequence);
      store(qp, Qp.NEXT_REQUEST, Ring.head(ring));
      schedule.timers.cancel(qp);
    } else {
      schedule.timers.awaitAck(qp, now);
    }
    if (load(qp, Qp.NEXT_REQUEST) != Ring.tail(ring)) {
      schedule.senders.add(qp);
    }
  }

  private static long oldest(long qp) {
    long ring = load(qp, Qp.SEND_RING);
    return Ring.slot(ring, Ring.head(ring));
  }
}
