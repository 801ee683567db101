package org.hotverbs.driver.libfabric.rc;

import static org.hotverbs.driver.libfabric.state.Words.add;
import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import java.util.function.LongConsumer;
import org.hotverbs.driver.libfabric.fi.Endpoint;
import org.hotverbs.driver.libfabric.state.Chain;
import org.hotverbs.driver.libfabric.state.Counter;
import org.hotverbs.driver.libfabric.state.Pair;
import org.hotverbs.driver.libfabric.state.Peer;
import org.hotverbs.driver.libfabric.state.Ring;
import org.hotverbs.driver.libfabric.state.Root;
import org.hotverbs.driver.libfabric.state.Slot;
import org.hotverbs.driver.libfabric.state.Table;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.EventSink;
import org.hotverbs.spi.Requests;

/**
 * Takes the endpoint's messages to their pairs, and the pairs' to the endpoint. A provider may lose
 * messages when a connection of its own breaks, so a pair that hears nothing asks where its peer
 * stands.
 */
public final class Transport {
  /** How many messages a pair sends before the next has its turn. */
  private static final int TURN = 4;

  /** How many ticks an early piece may keep its slot. */
  private static final int MAX_AGE = 2;

  public final Endpoint endpoint;
  public final Regions regions;

  private final long root;
  private final Outbox outbox;
  private final Requester requester;
  private final Responder responder;
  private final LongConsumer receiver = this::arrived;

  public Transport(long root, long scratch, Wakeups wakeups) {
    this.root = root;
    endpoint = new Endpoint(root, scratch);
    regions = new Regions(root);
    outbox = new Outbox(root, endpoint);
    requester = new Requester(outbox, regions, wakeups);
    responder = new Responder(root, outbox, regions, wakeups);
  }

  public void postSends(long pair, Requests requests) {
    requester.post(pair, requests);
    transmit();
  }

  public void postReceives(long ring, Requests requests) {
    responder.post(ring, requests);
    transmit();
  }

  /** Returns whether anything came or went. */
  public boolean step() {
    boolean worked = endpoint.poll(receiver);
    while (worked && offerEarlyPieces(0)) {
      // Each may be the one that another was waiting for.
    }
    return transmit() || worked;
  }

  /** Sends the acknowledgements that no piece has carried. */
  public void acknowledge() {
    for (long pair; (pair = Chain.take(root + Root.DEBTORS, Pair.NEXT_DEBTOR)) != 0; ) {
      if (get(pair, Pair.TOLD) != get(pair, Pair.EXPECTED)) {
        outbox.owe(pair, Header.ACK);
      }
    }
    transmit();
  }

  /** Says whether something waits that no arrival would prompt. */
  public boolean hasBacklog() {
    return !Chain.isEmpty(root + Root.SENDERS) || !Chain.isEmpty(root + Root.DEBTORS);
  }

  public boolean needsTicks() {
    return get(root, Root.TIMED) != 0;
  }

  public boolean hasPairs() {
    return Table.count(get(root, Root.PAIRS)) > 0;
  }

  public void tick(long elapsedNanos) {
    endpoint.drainEvents();
    if (!needsTicks()) {
      return;
    }
    offerEarlyPieces(1);
    set(root, Root.TIMED, Chain.isEmpty(root + Root.EARLY_SLOTS) ? 0 : 1);
    long pairs = get(root, Root.PAIRS);
    for (int number = Table.highest(pairs); number > 0; number--) {
      long pair = Table.find(pairs, number);
      if (pair != 0 && get(pair, Pair.PEER) != 0) {
        watch(pair, elapsedNanos);
      }
    }
    long peers = get(root, Root.PEERS);
    for (int number = Table.highest(peers); number > 0; number--) {
      if (Table.find(peers, number) != 0) {
        set(Table.find(peers, number), Peer.HEARD, 0);
      }
    }
    acknowledge();
  }

  /** A peer that connected first may have sent already. */
  public void connected(long pair) {
    if (get(pair, Pair.OWES) != 0) {
      outbox.schedule(pair);
      transmit();
    }
  }

  /** What has arrived is still acknowledged, so that the peer's sends succeed. */
  public void halt(long pair) {
    set(pair, Pair.STATE, Pair.STOPPED);
    responder.halt(pair);
    acknowledge();
  }

  public void forget(long pair) {
    Chain.remove(root + Root.SENDERS, Pair.NEXT_SENDER, pair);
    Chain.remove(root + Root.DEBTORS, Pair.NEXT_DEBTOR, pair);
  }

  public void reportRefusals(EventSink sink) {
    long pairs = get(root, Root.PAIRS);
    for (int number = Table.highest(pairs); number > 0; number--) {
      long pair = Table.find(pairs, number);
      if (pair != 0 && get(pair, Pair.UNREPORTED) != 0) {
        sink.queuePairFailed(
            number,
            "it refused a request of the peer's: "
                + Header.REFUSALS.get((int) get(pair, Pair.REFUSAL)));
        set(pair, Pair.UNREPORTED, 0);
      }
    }
  }

  private void watch(long pair, long elapsedNanos) {
    boolean waits = get(pair, Pair.STATE) == Pair.CONNECTED && !Ring.isEmpty(get(pair, Pair.SENDS));
    boolean queued = get(pair, Pair.NEXT_SENDER) != 0;
    boolean behindOthers =
        queued
            && get(pair, Pair.MOST_SENT) == get(pair, Pair.ACKNOWLEDGED)
            && get(get(pair, Pair.PEER), Peer.HEARD) != 0;
    if (waits || queued) {
      set(root, Root.TIMED, 1);
    }
    if (!(waits || queued) || behindOthers) {
      Requester.progressed(pair);
    } else if (add(pair, Pair.QUIET_NANOS, elapsedNanos) >= get(pair, Pair.TIMEOUT_NANOS)) {
      set(pair, Pair.QUIET_NANOS, 0);
      if (add(pair, Pair.TRIES, 1) <= get(pair, Pair.RETRIES)) {
        Counter.ACK_TIMEOUTS.add(root, get(pair, Pair.TRIES) > 1 ? 1 : 0);
        set(pair, Pair.OWES_PROBE, waits ? 1 : 0);
        outbox.schedule(pair);
        return;
      } else if (waits) {
        requester.fail(pair, Status.RETRIES_EXCEEDED);
      }
      set(pair, Pair.OWES, 0);
      set(pair, Pair.OWES_PROBE, 0);
      set(pair, Pair.ANSWERING, 0);
    }
  }

  private void arrived(long slot) {
    if (take(slot)) {
      endpoint.recycle(slot);
    } else {
      Counter.EARLY_PACKETS.add(root, 1);
      set(slot, Slot.AGE, 0);
      set(root, Root.TIMED, 1);
      Chain.append(root + Root.EARLY_SLOTS, Slot.NEXT, slot);
    }
  }

  /** Returns whether any was taken. */
  private boolean offerEarlyPieces(int ticks) {
    boolean taken = false;
    long chain = root + Root.EARLY_SLOTS;
    for (long last = Chain.last(chain), slot = 0; slot != last; ) {
      slot = Chain.take(chain, Slot.NEXT);
      if (take(slot)) {
        taken = true;
        endpoint.recycle(slot);
      } else if (add(slot, Slot.AGE, ticks) >= MAX_AGE) {
        outbox.owe(pairOf(slot + Slot.BYTES), Header.AGAIN);
        endpoint.recycle(slot);
      } else {
        Chain.append(chain, Slot.NEXT, slot);
      }
    }
    return taken;
  }

  private long pairOf(long message) {
    return Table.find(get(root, Root.PAIRS), Raw.getInt(message + Header.PAIR_NUMBER));
  }

  /** Returns false for a piece that has come early. */
  private boolean take(long slot) {
    long message = slot + Slot.BYTES;
    int bytes = (int) get(slot, Slot.LENGTH) - Header.BYTES;
    long pair = bytes < 0 ? 0 : pairOf(message);
    if (pair != 0 && get(pair, Pair.STATE) == Pair.UNCONNECTED) {
      set(pair, Pair.OWES, Header.AGAIN);
      return true;
    } else if (pair == 0 || get(message, Header.KEY) != get(pair, Pair.KEY_IN)) {
      Counter.STRAY_PACKETS.add(root, 1);
      return true;
    } else if (get(pair, Pair.STATE) == Pair.STOPPED) {
      return true;
    }
    set(get(pair, Pair.PEER), Peer.HEARD, 1);
    requester.acknowledged(pair, get(message, Header.ACKNOWLEDGED));
    int kind = Raw.getByte(message + Header.KIND);
    switch (kind) {
      case Header.SEND,
          Header.WRITE,
          Header.READ,
          Header.COMPARE_AND_SWAP,
          Header.FETCH_AND_ADD -> {
        return responder.take(pair, kind, message, bytes);
      }
      case Header.ANSWER -> requester.answered(pair, message, bytes);
      case Header.PROBE ->
          outbox.owe(pair, get(pair, Pair.NOT_READY) != 0 ? Header.NOT_READY : Header.AGAIN);
      case Header.NOT_READY -> Requester.progressed(pair);
      case Header.AGAIN -> requester.rewind(pair);
      case Header.REFUSED -> {
        int status = Raw.getByte(message + Header.STATUS);
        requester.fail(
            pair,
            status >= 0 && status < Header.REFUSALS.size()
                ? Header.REFUSALS.get(status)
                : Status.BAD_RESPONSE);
      }
      default -> {}
    }
    return true;
  }

  private boolean transmit() {
    long chain = root + Root.SENDERS;
    boolean any = false;
    outbox.nextRound();
    for (boolean more = true; more; any |= more) {
      more = false;
      for (long last = Chain.last(chain), pair = 0; pair != last; ) {
        pair = Chain.take(chain, Pair.NEXT_SENDER);
        for (int i = 0; i < TURN && sendOne(pair); i++) {
          more = true;
        }
        if (requester.hasPiece(pair)
            || responder.hasAnswer(pair)
            || get(pair, Pair.OWES) != 0
            || get(pair, Pair.OWES_PROBE) != 0) {
          outbox.schedule(pair);
        }
      }
    }
    return any;
  }

  private boolean sendOne(long pair) {
    // An answer and a piece take turns, since either may be long.
    boolean answered = responder.hasAnswer(pair) && responder.sendAnswer(pair);
    return (requester.hasPiece(pair) && requester.sendPiece(pair))
        || answered
        || sendNotice(pair, Pair.OWES, (int) get(pair, Pair.OWES))
        || sendNotice(pair, Pair.OWES_PROBE, Header.PROBE);
  }

  private boolean sendNotice(long pair, int debt, int kind) {
    long message = get(pair, debt) == 0 ? 0 : outbox.start(pair, kind, 0);
    if (message == 0) {
      return false;
    }
    Raw.putByte(message + Header.STATUS, (int) get(pair, Pair.REFUSAL));
    if (!outbox.send(pair, message, 0)) {
      return false;
    }
    set(pair, debt, 0);
    return true;
  }
}
