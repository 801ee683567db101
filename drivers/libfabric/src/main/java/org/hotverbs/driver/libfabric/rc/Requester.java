package org.hotverbs.driver.libfabric.rc;

import static org.hotverbs.driver.libfabric.state.Words.add;
import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import org.hotverbs.driver.libfabric.state.Pair;
import org.hotverbs.driver.libfabric.state.Ring;
import org.hotverbs.driver.libfabric.state.Work;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.Requests;

/**
 * Cuts a pair's requests into pieces, and retires them as the peer acknowledges or answers. Nothing
 * follows a read or an atomic until it has been answered, so either can simply be asked again.
 */
final class Requester {
  /** It bounds what the peer's provider may have to buffer for one pair. */
  private static final int WINDOW = 64;

  private final Outbox outbox;
  private final Regions regions;
  private final Wakeups wakeups;

  Requester(Outbox outbox, Regions regions, Wakeups wakeups) {
    this.outbox = outbox;
    this.regions = regions;
    this.wakeups = wakeups;
  }

  void post(long pair, Requests requests) {
    long ring = get(pair, Pair.SENDS);
    for (int i = 0; i < requests.size(); i++) {
      int kind = kindOf(requests.opcode(i));
      long work = Rings.append(ring, requests, i, (requests.flags(i) & SendBatch.INLINE) != 0);
      int pieces = Header.isAnswered(kind) ? 1 : (requests.length(i) - 1) / Header.PIECE_BYTES + 1;
      set(work, Work.OPCODE, kind);
      set(work, Work.FLAGS, requests.flags(i));
      set(work, Work.REMOTE_ADDRESS, requests.remoteAddress(i));
      set(work, Work.REMOTE_KEY, requests.remoteKey(i));
      set(work, Work.OPERAND, requests.operand(i));
      set(work, Work.EXPECTED, requests.expected(i));
      set(work, Work.FIRST_PIECE, get(pair, Pair.POSTED_PIECES));
      set(work, Work.END_PIECE, add(pair, Pair.POSTED_PIECES, pieces));
    }
    outbox.schedule(pair);
  }

  boolean hasPiece(long pair) {
    long ring = get(pair, Pair.SENDS);
    long place = get(pair, Pair.SENDING);
    return get(pair, Pair.STATE) == Pair.CONNECTED
        && place != get(ring, Ring.HEAD)
        && get(pair, Pair.NEXT_PIECE) - get(pair, Pair.ACKNOWLEDGED) < WINDOW
        && (place == get(ring, Ring.TAIL) || !isAnswered(Ring.entry(ring, place - 1)));
  }

  /** Returns whether the piece has left. */
  boolean sendPiece(long pair) {
    long ring = get(pair, Pair.SENDS);
    long work = Ring.entry(ring, get(pair, Pair.SENDING));
    int kind = (int) get(work, Work.OPCODE);
    long piece = get(pair, Pair.NEXT_PIECE);
    long offset = (piece - get(work, Work.FIRST_PIECE)) * Header.PIECE_BYTES;
    int bytes =
        Header.isAnswered(kind)
            ? 2 * Long.BYTES
            : (int) Math.min(Header.PIECE_BYTES, get(work, Work.LENGTH) - offset);
    long message = outbox.start(pair, kind, bytes);
    if (message == 0) {
      return false;
    } else if (Header.isAnswered(kind)) {
      set(message, Header.BYTES, get(work, Work.OPERAND));
      set(message, Header.BYTES + Long.BYTES, get(work, Work.EXPECTED));
      Raw.putInt(message + Header.ATTEMPT, (int) add(pair, Pair.ATTEMPT, 1));
      set(pair, Pair.ANSWERED_BYTES, 0);
    } else if (!regions.gather(work, offset, message + Header.BYTES, bytes)) {
      outbox.discard(message);
      // Those before it may yet succeed.
      if (work == Ring.oldest(ring)) {
        fail(pair, Status.LOCAL_PROTECTION_ERROR);
      }
      return false;
    }
    Raw.putByte(
        message + Header.HAS_IMMEDIATE, (get(work, Work.FLAGS) & SendBatch.IMMEDIATE) != 0 ? 1 : 0);
    set(message, Header.PIECE, piece);
    Raw.putInt(message + Header.OFFSET, (int) offset);
    Raw.putInt(message + Header.LENGTH, (int) get(work, Work.LENGTH));
    Raw.putInt(message + Header.IMMEDIATE, (int) get(work, Work.OPERAND));
    set(message, Header.REMOTE_ADDRESS, get(work, Work.REMOTE_ADDRESS));
    set(message, Header.REMOTE_KEY, get(work, Work.REMOTE_KEY));
    if (!outbox.send(pair, message, bytes)) {
      return false;
    }
    set(pair, Pair.NEXT_PIECE, piece + 1);
    set(pair, Pair.MOST_SENT, Math.max(piece + 1, get(pair, Pair.MOST_SENT)));
    add(pair, Pair.SENDING, piece + 1 == get(work, Work.END_PIECE) ? 1 : 0);
    return true;
  }

  void acknowledged(long pair, long pieces) {
    if (pieces <= get(pair, Pair.ACKNOWLEDGED) || pieces > get(pair, Pair.MOST_SENT)) {
      return;
    }
    set(pair, Pair.ACKNOWLEDGED, pieces);
    long ring = get(pair, Pair.SENDS);
    while (!Ring.isEmpty(ring)
        && get(Ring.oldest(ring), Work.END_PIECE) <= pieces
        && !isAnswered(Ring.oldest(ring))) {
      retire(pair, Status.SUCCESS);
    }
    progressed(pair);
    if (get(pair, Pair.NEXT_PIECE) < pieces) {
      rewind(pair);
    } else if (hasPiece(pair)) {
      outbox.schedule(pair);
    }
  }

  /** Takes a part of the answer to the oldest request. The parts may come in any order. */
  void answered(long pair, long message, int bytes) {
    long ring = get(pair, Pair.SENDS);
    long work = Ring.oldest(ring);
    if (Ring.isEmpty(ring)
        || !isAnswered(work)
        || get(message, Header.PIECE) != get(work, Work.FIRST_PIECE)
        || Raw.getInt(message + Header.ATTEMPT) != (int) get(pair, Pair.ATTEMPT)) {
      return;
    }
    int offset = Raw.getInt(message + Header.OFFSET);
    progressed(pair);
    if (offset < 0
        || offset > get(work, Work.LENGTH) - bytes
        || get(pair, Pair.ACKNOWLEDGED) != get(work, Work.END_PIECE)) {
      fail(pair, Status.BAD_RESPONSE);
    } else if (!regions.scatter(work, offset, message + Header.BYTES, bytes)) {
      fail(pair, Status.LOCAL_PROTECTION_ERROR);
    } else if (add(pair, Pair.ANSWERED_BYTES, bytes) >= get(work, Work.LENGTH)) {
      retire(pair, Status.SUCCESS);
      rewind(pair);
    }
  }

  /** Goes on from the first piece that the peer lacks. */
  void rewind(long pair) {
    long ring = get(pair, Pair.SENDS);
    boolean asks = !Ring.isEmpty(ring) && isAnswered(Ring.oldest(ring));
    set(pair, Pair.SENDING, get(ring, Ring.TAIL));
    set(
        pair,
        Pair.NEXT_PIECE,
        asks ? get(Ring.oldest(ring), Work.FIRST_PIECE) : get(pair, Pair.ACKNOWLEDGED));
    outbox.schedule(pair);
  }

  /** Fails the oldest request, if there is one. The manager then flushes the rest. */
  void fail(long pair, Status status) {
    if (!Ring.isEmpty(get(pair, Pair.SENDS))) {
      retire(pair, status);
      set(pair, Pair.STATE, Pair.STOPPED);
    }
  }

  static void progressed(long pair) {
    set(pair, Pair.QUIET_NANOS, 0);
    set(pair, Pair.TRIES, 0);
  }

  private void retire(long pair, Status status) {
    long ring = get(pair, Pair.SENDS);
    long work = Ring.oldest(ring);
    if (status != Status.SUCCESS || (get(work, Work.FLAGS) & SendBatch.SIGNALLED) != 0) {
      Rings.complete(ring, pair, work, Opcode.SEND, status, wakeups);
    }
    add(ring, Ring.TAIL, 1);
  }

  private static boolean isAnswered(long work) {
    return Header.isAnswered((int) get(work, Work.OPCODE));
  }

  private static int kindOf(Opcode opcode) {
    return switch (opcode) {
      case WRITE -> Header.WRITE;
      case READ -> Header.READ;
      case COMPARE_AND_SWAP -> Header.COMPARE_AND_SWAP;
      case FETCH_AND_ADD -> Header.FETCH_AND_ADD;
      default -> Header.SEND;
    };
  }
}
