package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;

import org.hotverbs.driver.soft.packet.Datagram;
import org.hotverbs.driver.soft.packet.Packet;
import org.hotverbs.driver.soft.shm.RingReader;
import org.hotverbs.driver.soft.state.Counter;
import org.hotverbs.driver.soft.state.DeviceState;
import org.hotverbs.driver.soft.state.Endpoint;
import org.hotverbs.driver.soft.state.Qp;

/**
 * The protocol with no socket, clock or thread: packets come in through {@link #receive} and leave
 * through an {@link Outbox}. One thread at a time may use it and its parts.
 */
public final class Transport implements RingReader.Sink {
  /** The most that unread packets can postpone a timeout, so that a flood cannot stop timers. */
  static final long MAX_LAG_NANOS = 1_000_000_000;

  public final Wakeups wakeups = new Wakeups();
  public final Schedule schedule;
  public final Regions regions;
  public final CompletionRings completions;
  public final QueuePairs queuePairs;

  private final DeviceState state;
  private final Outbox outbox;

  private final Endpoint local = new Endpoint();
  private final Packet shared = new Packet();
  private final Requester requester;
  private final Completer completer;
  private final Responder responder;
  private final Acknowledger acknowledger;
  private final Congestion congestion;
  private final ShortPath shortPath;
  private long heardUpTo = Long.MAX_VALUE;

  public Transport(DeviceState state, Outbox outbox) {
    this.state = state;
    this.outbox = outbox;

    schedule = new Schedule(state);
    regions = new Regions(state);
    completions = new CompletionRings(state, wakeups);
    queuePairs = new QueuePairs(state, schedule, completions);
    completer = new Completer(state, schedule, regions, completions);
    requester = new Requester(state, schedule, regions, outbox, completer);
    acknowledger = new Acknowledger(state, schedule, regions, completions, outbox, wakeups);
    congestion = new Congestion(state, queuePairs, outbox);
    responder = new Responder(state, regions, completions, acknowledger);
    shortPath = new ShortPath(state, this, completer, outbox.rings);
  }

  /**
   * Takes any bytes that anybody sent.
   *
   * @param datagram a view of the buffer that holds them
   * @param position the packet's place in the batch that it came in
   * @param marked whether a switch has marked it as having met congestion
   */
  public void receive(
      Datagram datagram,
      int offset,
      int length,
      Endpoint source,
      int position,
      boolean marked,
      long now) {
    state.count(Counter.RECEIVED_PACKETS);
    Packet packet = datagram.packet;
    long qp = addressee(datagram.parse(offset, length), packet, source);
    if (qp == 0) {
      return;
    } else if (!datagram.isIntact(source, local.setToDevice(state), position)) {
      state.count(Counter.ICRC_ERRORS);
      return;
    }
    if (marked && packet.kind() != Packet.ACKNOWLEDGE && packet.opcode() != Packet.OP_CONGESTION) {
      congestion.onMarkedPacket(qp, now);
    }
    dispatch(qp, packet, false, now);
  }

  @Override
  public void receiveShared(long address, int length, Endpoint source, long now) {
    if (shortPath.receive(address, length, source, now)) {
      return;
    }
    long qp = addressee(shared.parse(address, length), shared, source);
    if (qp != 0) {
      dispatch(qp, shared, true, now);
    }
  }

  /** Returns the queue pair that may have a packet, or else counts why there is none. */
  private long addressee(boolean wellFormed, Packet packet, Endpoint source) {
    long qp = wellFormed ? queuePairs.find(packet.queuePair()) : 0;
    if (!wellFormed) {
      state.count(Counter.MALFORMED_PACKETS);
    } else if (qp == 0 || load(qp, Qp.STATE) != Qp.CONNECTED) {
      state.count(Counter.UNKNOWN_QUEUE_PACKETS);
    } else if (!source.isPeerOf(qp)) {
      state.count(Counter.WRONG_SOURCE_PACKETS);
    } else {
      return qp;
    }
    return 0;
  }

  private void dispatch(long qp, Packet packet, boolean inRing, long now) {
    if (packet.opcode() == Packet.OP_CONGESTION) {
      congestion.onNotification(qp);
    } else if (packet.isRequest()) {
      if (packet.carriedAck() != Packet.NO_ACK) {
        completer.onCarriedAck(qp, packet.carriedAck(), now);
      }
      responder.onRequest(qp, packet, inRing);
    } else {
      completer.onResponse(qp, packet, now);
    }
  }

  /**
   * Notes that all that arrived before this time has been received. Later deadlines wait: their
   * answers may be in our own socket, and probing for them would only lengthen that backlog.
   */
  public void heardUpTo(long time) {
    heardUpTo = time;
  }

  /** Fills the empty outbox with what may be sent now. */
  public void transmit(long now) {
    schedule.answerDoorbells();
    outbox.openShare();
    long judged = Math.min(now, Math.max(heardUpTo, now - MAX_LAG_NANOS));
    while (outbox.hasRoom()) {
      long qp = schedule.timers.takeExpired(judged);
      if (qp == 0) {
        break;
      }
      if (completer.onDeadline(qp, now)) {
        requester.sendNext(qp, now);
      }
    }
    while (outbox.hasRoom() && !schedule.senders.isEmpty() && schedule.windows.deviceHasRoom()) {
      long qp = schedule.senders.take();
      if (!shortPath.send(qp, now)) {
        requester.takeTurn(qp, now);
      }
    }
    // Acknowledgements come last: being short, one can end a GSO batch of data.
    outbox.openShare();
    congestion.sendOwed();
    while (outbox.hasRoom() && !schedule.responders.isEmpty()) {
      acknowledger.takeTurn(schedule.responders.take());
    }
  }

  /** Puts a queue pair's new requests into the empty outbox, or else has it wait for its turn. */
  public boolean sendAtOnce(long qp, long now) {
    if (!schedule.senders.isEmpty() || !schedule.windows.deviceHasRoom()) {
      schedule.senders.add(qp);
      return false;
    }
    if (!shortPath.send(qp, now)) {
      outbox.openShare();
      requester.takeTurn(qp, now);
    }
    return true;
  }

  /** Halts a queue pair, after putting what it owes its peer into the empty outbox. */
  public void halt(long qp) {
    if (load(qp, Qp.STATE) != Qp.STOPPED) {
      outbox.openShare();
      acknowledger.takeTurn(qp);
    }
    queuePairs.halt(qp);
  }
}
