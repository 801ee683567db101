package org.hotverbs.driver.libfabric.rc;

import static org.hotverbs.driver.libfabric.state.Words.add;
import static org.hotverbs.driver.libfabric.state.Words.get;
import static org.hotverbs.driver.libfabric.state.Words.set;

import java.lang.invoke.VarHandle;
import org.hotverbs.driver.libfabric.state.Chain;
import org.hotverbs.driver.libfabric.state.Completion;
import org.hotverbs.driver.libfabric.state.Counter;
import org.hotverbs.driver.libfabric.state.Pair;
import org.hotverbs.driver.libfabric.state.Ring;
import org.hotverbs.driver.libfabric.state.Work;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Access;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.Requests;

/** Carries out a peer's pieces, each once and in order, and trusts nothing that they say. */
final class Responder {
  private final long root;
  private final Outbox outbox;
  private final Regions regions;
  private final Wakeups wakeups;

  Responder(long root, Outbox outbox, Regions regions, Wakeups wakeups) {
    this.root = root;
    this.outbox = outbox;
    this.regions = regions;
    this.wakeups = wakeups;
  }

  void post(long ring, Requests requests) {
    for (int i = 0; i < requests.size(); i++) {
      Rings.append(ring, requests, i, false);
    }
    for (long pair; (pair = Chain.take(ring + Ring.WAITERS, Pair.NEXT_WAITER)) != 0; ) {
      set(pair, Pair.NOT_READY, 0);
      outbox.owe(pair, Header.AGAIN);
    }
  }

  /** Returns false for a piece that has come early, and is to be offered again. */
  boolean take(long pair, int kind, long message, int bytes) {
    long piece = get(message, Header.PIECE);
    long expected = get(pair, Pair.EXPECTED);
    int offset = Raw.getInt(message + Header.OFFSET);
    int length = Raw.getInt(message + Header.LENGTH);
    if (piece > expected) {
      return get(pair, Pair.NOT_READY) != 0;
    } else if (piece < expected) {
      if (piece == expected - 1
          && kind == get(pair, Pair.ANSWER_KIND)
          && piece == get(pair, Pair.ANSWER_PIECE)) {
        startAnswer(pair, message);
      }
      outbox.oweAckSoon(pair);
    } else if (length < 0
        || (kind != Header.SEND && get(pair, Pair.FILLING) != 0)
        || (Header.isAnswered(kind)
            ? bytes != 2 * Long.BYTES
            : offset < 0 || offset > length - bytes)) {
      refuse(pair, Status.REMOTE_INVALID_REQUEST);
    } else if (kind == Header.SEND
        ? receive(pair, message, offset, bytes, length)
        : kind == Header.WRITE
            ? write(pair, message, offset, bytes, length)
            : ask(pair, kind, message, length)) {
      set(pair, Pair.EXPECTED, expected + 1);
      outbox.oweAckSoon(pair);
    }
    return true;
  }

  boolean hasAnswer(long pair) {
    return get(pair, Pair.ANSWERING) != 0 && get(pair, Pair.STATE) == Pair.CONNECTED;
  }

  /** Returns whether the next part of the answer has left. */
  boolean sendAnswer(long pair) {
    long offset = get(pair, Pair.ANSWER_OFFSET);
    int bytes = (int) Math.min(Header.PIECE_BYTES, get(pair, Pair.ANSWER_LENGTH) - offset);
    boolean isRead = get(pair, Pair.ANSWER_KIND) == Header.READ;
    long from = isRead ? get(pair, Pair.ANSWER_ADDRESS) + offset : pair + Pair.ANSWER_VALUE;
    if (isRead
        && !regions.allows(pair, get(pair, Pair.ANSWER_KEY), from, bytes, Access.REMOTE_READ)) {
      return refuse(pair, Status.REMOTE_ACCESS_ERROR);
    }
    long message = outbox.start(pair, Header.ANSWER, bytes);
    if (message == 0) {
      return false;
    } else if (bytes > 0) {
      Raw.copy(from, message + Header.BYTES, bytes);
    }
    set(message, Header.PIECE, get(pair, Pair.ANSWER_PIECE));
    Raw.putInt(message + Header.OFFSET, (int) offset);
    Raw.putInt(message + Header.ATTEMPT, (int) get(pair, Pair.ANSWER_ATTEMPT));
    if (!outbox.send(pair, message, bytes)) {
      return false;
    }
    set(
        pair,
        Pair.ANSWERING,
        add(pair, Pair.ANSWER_OFFSET, bytes) < get(pair, Pair.ANSWER_LENGTH) ? 1 : 0);
    return true;
  }

  /**
   * The manager flushes a pair's own receives, but cannot know of a shared one that it has taken.
   */
  void halt(long pair) {
    if (get(pair, Pair.FILLING) != 0 && get(pair, Pair.SHARES_RECEIVES) != 0) {
      finish(pair, Opcode.RECEIVE, Status.FLUSHED);
    }
    Chain.remove(get(pair, Pair.RECEIVES) + Ring.WAITERS, Pair.NEXT_WAITER, pair);
  }

  private boolean receive(long pair, long message, int offset, int bytes, int length) {
    long work = pair + Pair.BYTES;
    if (offset != get(pair, Pair.FILLED_BYTES)) {
      return refuse(pair, Status.REMOTE_INVALID_REQUEST);
    } else if (get(pair, Pair.FILLING) == 0 && !takeReceive(pair)) {
      return false;
    } else if (length > get(work, Work.LENGTH)) {
      finish(pair, Opcode.RECEIVE, Status.LOCAL_LENGTH_ERROR);
      return refuse(pair, Status.REMOTE_INVALID_REQUEST);
    } else if (!regions.scatter(work, offset, message + Header.BYTES, bytes)) {
      finish(pair, Opcode.RECEIVE, Status.LOCAL_PROTECTION_ERROR);
      return refuse(pair, Status.REMOTE_OPERATION_ERROR);
    } else if (add(pair, Pair.FILLED_BYTES, bytes) == length) {
      deliver(pair, Opcode.RECEIVE, message, length);
    }
    return true;
  }

  private boolean write(long pair, long message, int offset, int bytes, int length) {
    long address = get(message, Header.REMOTE_ADDRESS);
    boolean notifies = offset + bytes == length && Raw.getByte(message + Header.HAS_IMMEDIATE) != 0;
    if (!regions.allows(
        pair, get(message, Header.REMOTE_KEY), address, length, Access.REMOTE_WRITE)) {
      return refuse(pair, Status.REMOTE_ACCESS_ERROR);
    } else if (notifies && !takeReceive(pair)) {
      return false;
    } else if (bytes > 0) {
      VarHandle.releaseFence(); // Whoever sees these bytes also sees those of earlier pieces.
      Raw.copy(message + Header.BYTES, address + offset, bytes);
    }
    if (notifies) {
      deliver(pair, Opcode.RECEIVE_WRITE, message, length);
    }
    return true;
  }

  private boolean ask(long pair, int kind, long message, int length) {
    long address = get(message, Header.REMOTE_ADDRESS);
    long key = get(message, Header.REMOTE_KEY);
    long operand = get(message, Header.BYTES);
    if (kind != Header.READ && (length != Long.BYTES || address % Long.BYTES != 0)) {
      return refuse(pair, Status.REMOTE_INVALID_REQUEST);
    } else if (!regions.allows(
        pair,
        key,
        address,
        length,
        kind == Header.READ ? Access.REMOTE_READ : Access.REMOTE_ATOMIC)) {
      return refuse(pair, Status.REMOTE_ACCESS_ERROR);
    } else if (kind == Header.FETCH_AND_ADD) {
      set(pair, Pair.ANSWER_VALUE, Raw.getAndAddLong(address, operand));
    } else if (kind == Header.COMPARE_AND_SWAP) {
      set(
          pair,
          Pair.ANSWER_VALUE,
          Raw.compareAndExchangeLong(address, get(message, Header.BYTES + Long.BYTES), operand));
    }
    set(pair, Pair.ANSWER_KIND, kind);
    set(pair, Pair.ANSWER_PIECE, get(message, Header.PIECE));
    set(pair, Pair.ANSWER_ADDRESS, address);
    set(pair, Pair.ANSWER_KEY, key);
    set(pair, Pair.ANSWER_LENGTH, length);
    set(pair, Pair.ANSWER_ATTEMPT, Raw.getInt(message + Header.ATTEMPT) - 1L);
    startAnswer(pair, message);
    return true;
  }

  /** A try that a later one has overtaken gets no answer. */
  private void startAnswer(long pair, long message) {
    int attempt = Raw.getInt(message + Header.ATTEMPT);
    if (attempt - (int) get(pair, Pair.ANSWER_ATTEMPT) > 0) {
      set(pair, Pair.ANSWER_ATTEMPT, attempt);
      set(pair, Pair.ANSWER_OFFSET, 0);
      set(pair, Pair.ANSWERING, 1);
      outbox.schedule(pair);
    }
  }

  /** With no receive, the pair drops what comes, and asks for it again when one is posted. */
  private boolean takeReceive(long pair) {
    long ring = get(pair, Pair.RECEIVES);
    if (Ring.isEmpty(ring)) {
      Counter.RNR_WAITS.add(root, 1);
      set(pair, Pair.NOT_READY, 1);
      Chain.append(ring + Ring.WAITERS, Pair.NEXT_WAITER, pair);
      return false;
    }
    Raw.copy(Ring.oldest(ring), pair + Pair.BYTES, (int) get(ring, Ring.STRIDE));
    add(ring, Ring.TAIL, 1);
    set(pair, Pair.FILLING, 1);
    return true;
  }

  private void deliver(long pair, Opcode opcode, long message, int length) {
    long done = finish(pair, opcode, Status.SUCCESS);
    set(done, Completion.LENGTH, length);
    set(
        done,
        Completion.IMMEDIATE,
        Raw.getByte(message + Header.HAS_IMMEDIATE) != 0
            ? Raw.getInt(message + Header.IMMEDIATE)
            : Completions.NO_IMMEDIATE);
  }

  private long finish(long pair, Opcode opcode, Status status) {
    set(pair, Pair.FILLING, 0);
    set(pair, Pair.FILLED_BYTES, 0);
    return Rings.complete(
        get(pair, Pair.RECEIVES), pair, pair + Pair.BYTES, opcode, status, wakeups);
  }

  /** Stops the pair, tells both ends, and returns false. */
  private boolean refuse(long pair, Status status) {
    set(pair, Pair.STATE, Pair.STOPPED);
    set(pair, Pair.REFUSAL, Header.REFUSALS.indexOf(status));
    set(pair, Pair.UNREPORTED, 1);
    outbox.owe(pair, Header.REFUSED);
    wakeups.fire(0);
    return false;
  }
}
