package org.hotverbs.driver.libfabric.rc;

import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import org.hotverbs.driver.libfabric.fi.Endpoint;
import org.hotverbs.driver.libfabric.state.Chain;
import org.hotverbs.driver.libfabric.state.Pair;
import org.hotverbs.driver.libfabric.state.Peer;
import org.hotverbs.driver.libfabric.state.Root;
import org.hotverbs.ffi.Raw;

/** Starts and sends the messages of pairs, and knows which pairs have some. */
final class Outbox {
  /** So many pieces are acknowledged at once, without waiting for a message that could carry it. */
  private static final int MAX_UNTOLD = 16;

  private final long root;
  private final Endpoint endpoint;

  /**
   * Counts the passes over the pairs, so that the provider is asked once in each about a blocked
   * peer.
   */
  private long round = System.nanoTime();

  Outbox(long root, Endpoint endpoint) {
    this.root = root;
    this.endpoint = endpoint;
  }

  void nextRound() {
    round++;
  }

  void schedule(long pair) {
    Chain.append(root + Root.SENDERS, Pair.NEXT_SENDER, pair);
    set(root, Root.TIMED, 1);
  }

  void owe(long pair, int notice) {
    set(pair, Pair.OWES, Math.max(notice, get(pair, Pair.OWES)));
    schedule(pair);
  }

  void oweAckSoon(long pair) {
    if (get(pair, Pair.EXPECTED) - get(pair, Pair.TOLD) >= MAX_UNTOLD) {
      owe(pair, Header.ACK);
    } else {
      Chain.append(root + Root.DEBTORS, Pair.NEXT_DEBTOR, pair);
    }
  }

  /**
   * Returns a message with room for so many bytes behind its header, or 0 if none can leave now.
   */
  long start(long pair, int kind, int bytes) {
    long peer = get(pair, Pair.PEER);
    long message =
        get(peer, Peer.BLOCKED_IN) == round ? 0 : endpoint.claim(peer, Header.BYTES + bytes);
    if (message != 0) {
      for (int field = 0; field < Header.BYTES; field += Long.BYTES) {
        set(message, field, 0);
      }
      Raw.putByte(message + Header.KIND, kind);
      Raw.putInt(message + Header.PAIR_NUMBER, (int) get(pair, Pair.PEER_NUMBER));
      set(message, Header.KEY, get(pair, Pair.KEY_OUT));
      set(message, Header.ACKNOWLEDGED, get(pair, Pair.EXPECTED));
    }
    return message;
  }

  void discard(long message) {
    endpoint.discard(message);
  }

  boolean send(long pair, long message, int bytes) {
    long peer = get(pair, Pair.PEER);
    if (!endpoint.send(peer, message, Header.BYTES + bytes)) {
      set(peer, Peer.BLOCKED_IN, round);
      return false;
    }
    set(pair, Pair.TOLD, get(pair, Pair.EXPECTED));
    if (get(pair, Pair.OWES) == Header.ACK) {
      set(pair, Pair.OWES, 0);
    }
    return true;
  }
}
