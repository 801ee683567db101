package org.hotverbs.driver.urma;

import org.hotverbs.driver.urma.Records.Completion;
import org.hotverbs.driver.urma.Records.Link;
import org.hotverbs.driver.urma.Records.Pair;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Poller;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.Completions;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.Status;
import org.hotverbs.spi.CompletionSink;

/** Completion queues: a jfc with a jfce of its own. */
final class Jfcs {
  /** The most that the library's header allows in one poll. */
  static final int RECORDS_AT_ONCE = 16;

  private static final int FLAG_RECEIVE = 1;
  private static final int FLAG_JETTY = 2;
  private static final int SEND_WITH_IMM = 1;
  private static final int WRITE_WITH_IMM = 3;
  private static final int SUSPEND_DONE = 12;
  private static final int FLUSH_ERR_DONE = 13;

  private final Urma urma;
  private final Holdings holdings;

  Jfcs(Urma urma, Holdings holdings) {
    this.urma = urma;
    this.holdings = holdings;
  }

  long create(long context, int depth) {
    long queue = holdings.allocate(Completion.BYTES);
    try (Scratch cfg = new Scratch(Abi.JfcCfg.BYTES)) {
      long jfce =
          holdings.hold(
              urma.deleteJfce,
              Urma.created("create_jfce", urma.createJfce.create(Contexts.urmaOf(context), 0, 0)));
      Raw.putLong(queue + Completion.JFCE, jfce);
      holdings.watch(Raw.getInt(jfce + Abi.Jfce.FD));
      Raw.putInt(cfg.address() + Abi.JfcCfg.DEPTH, depth);
      Raw.putLong(cfg.address() + Abi.JfcCfg.JFCE, jfce);
      Raw.putLong(
          queue + Completion.JFC,
          holdings.hold(
              urma.deleteJfc,
              Urma.created(
                  "create_jfc",
                  urma.createJfc.create(Contexts.urmaOf(context), cfg.address(), 0))));
      return queue;
    } catch (RuntimeException e) {
      destroy(queue);
      throw e;
    }
  }

  void destroy(long queue) {
    long jfce = Raw.getLong(queue + Completion.JFCE);
    holdings.release(urma.deleteJfc, Raw.getLong(queue + Completion.JFC));
    if (jfce != 0) {
      holdings.unwatch(Raw.getInt(jfce + Abi.Jfce.FD));
      holdings.release(urma.deleteJfce, jfce);
    }
    holdings.free(Raw.getLong(queue + Completion.STASH));
    holdings.free(queue);
  }

  static boolean hasSenderWithNumberOf(long queue, long jfr) {
    int id = idOf(jfr);
    return Links.find(queue, Links.key(id, true)) != 0
        || Links.find(queue, Links.key(id, false)) != 0;
  }

  /**
   * Keeps a halted jfr until the sender with its number has gone. Deleting it drops all records
   * with that number from the jfc, and the sender may add one at any moment.
   */
  void deferDeleting(long queue, long jfr) {
    Links.add(queue, holdings.allocate(Link.BYTES), Links.deferredKey(idOf(jfr)), jfr);
  }

  /** Follows the deletion of a sender. */
  void deleteDeferredJfr(long queue, int senderId) {
    long link = Links.findLink(queue, Links.deferredKey(senderId));
    if (link != 0) {
      Links.remove(queue, link);
      holdings.release(urma.deleteJfr, Raw.getLong(link + Link.PAIR));
      holdings.free(link);
    }
  }

  private static int idOf(long jfr) {
    return Raw.getInt(jfr + Abi.Jfr.JFR_ID + Abi.JettyId.ID);
  }

  void arm(long queue, Runnable wakeup) {
    Poller.whenReadable(requestEvent(queue), wakeup);
  }

  /** Returns the descriptor that the next completion will make readable. */
  int requestEvent(long queue) {
    long jfce = Raw.getLong(queue + Completion.JFCE);
    // Acknowledged at once, since a delete would wait for that.
    while ((int) urma.waitJfc.call(jfce, 1, 0, queue + Completion.EVENT_JFC) > 0) {
      Raw.putInt(queue + Completion.EVENT_COUNT, 1);
      urma.ackJfc.call(queue + Completion.EVENT_JFC, queue + Completion.EVENT_COUNT, 1);
    }
    Urma.check("rearm_jfc", urma.rearmJfc.call(Raw.getLong(queue + Completion.JFC), 0));
    return Raw.getInt(jfce + Abi.Jfce.FD);
  }

  int poll(long queue, CompletionSink sink, int max) {
    int reported = 0;
    for (int next = Raw.getInt(queue + Completion.STASH_NEXT);
        reported < max && next < Raw.getInt(queue + Completion.STASH_END);
        next++) {
      Raw.putInt(queue + Completion.STASH_NEXT, next + 1);
      reported +=
          report(queue, Raw.getLong(queue + Completion.STASH) + (long) next * Abi.Cr.BYTES, sink);
    }
    while (reported < max) {
      int asked = Math.min(max - reported, RECORDS_AT_ONCE);
      int count =
          (int)
              urma.pollJfc.call(
                  Raw.getLong(queue + Completion.JFC), asked, queue + Completion.RECORDS);
      if (count < 0) {
        throw new RdmaException(RdmaException.Kind.FAILED, "urma_poll_jfc failed: result=" + count);
      }
      for (long i = 0; i < count; i++) {
        reported += report(queue, queue + Completion.RECORDS + i * Abi.Cr.BYTES, sink);
      }
      if (count < asked) {
        break;
      }
    }
    return reported;
  }

  /** Empties the jfc in search of end markers, and keeps all other records for the next poll. */
  void stash(long queue) {
    if (Raw.getInt(queue + Completion.STASH_NEXT) == Raw.getInt(queue + Completion.STASH_END)) {
      Raw.putInt(queue + Completion.STASH_NEXT, 0);
      Raw.putInt(queue + Completion.STASH_END, 0);
    }
    int count;
    do {
      count =
          (int)
              urma.pollJfc.call(
                  Raw.getLong(queue + Completion.JFC), RECORDS_AT_ONCE, queue + Completion.RECORDS);
      for (long i = 0; i < count; i++) {
        long record = queue + Completion.RECORDS + i * Abi.Cr.BYTES;
        if (!takeMarker(queue, record)) {
          keep(queue, record);
        }
      }
    } while (count == RECORDS_AT_ONCE);
  }

  private void keep(long queue, long record) {
    int end = Raw.getInt(queue + Completion.STASH_END);
    long stash = Raw.getLong(queue + Completion.STASH);
    if (end == Raw.getInt(queue + Completion.STASH_CAPACITY)) {
      int capacity = 2 * end + RECORDS_AT_ONCE;
      long larger = holdings.allocate(Math.multiplyExact(capacity, Abi.Cr.BYTES));
      if (stash != 0) {
        Raw.copy(stash, larger, end * Abi.Cr.BYTES);
        holdings.free(stash);
      }
      stash = larger;
      Raw.putLong(queue + Completion.STASH, stash);
      Raw.putInt(queue + Completion.STASH_CAPACITY, capacity);
    }
    Raw.copy(record, stash + (long) end * Abi.Cr.BYTES, Abi.Cr.BYTES);
    Raw.putInt(queue + Completion.STASH_END, end + 1);
  }

  /** Markers belong to no request: their other fields are left over from earlier records. */
  private static boolean takeMarker(long queue, long record) {
    int status = Raw.getInt(record + Abi.Cr.STATUS);
    long pair = status == FLUSH_ERR_DONE ? pairOf(queue, record) : 0;
    if (pair != 0) {
      Raw.putInt(pair + Pair.DRAINED, 1);
    }
    return status == FLUSH_ERR_DONE || status == SUSPEND_DONE;
  }

  /** Returns how many completions the record stood for: one or none. */
  private static int report(long queue, long record, CompletionSink sink) {
    int status = Raw.getInt(record + Abi.Cr.STATUS);
    if (status != 0 && takeMarker(queue, record)) {
      return 0;
    }
    int flags = Raw.getByte(record + Abi.Cr.FLAG);
    long context = Raw.getLong(record + Abi.Cr.USER_CTX);
    if ((flags & FLAG_RECEIVE) == 0) {
      return reportSend(pairOf(queue, record), context, status, sink);
    }
    long pair = (flags & FLAG_JETTY) == 0 ? 0 : pairOf(queue, record);
    int number = pair == 0 ? 0 : Raw.getInt(pair + Pair.NUMBER);
    if (status != 0) {
      sink.failed(context, number, statusOf(status));
      return 1;
    }
    int opcode = Raw.getInt(record + Abi.Cr.OPCODE);
    sink.received(
        context,
        number,
        opcode == WRITE_WITH_IMM ? Opcode.RECEIVE_WRITE : Opcode.RECEIVE,
        Raw.getInt(record + Abi.Cr.COMPLETION_LEN),
        opcode == SEND_WITH_IMM || opcode == WRITE_WITH_IMM
            ? Raw.getInt(record + Abi.Cr.IMM_DATA)
            : Completions.NO_IMMEDIATE);
    return 1;
  }

  private static int reportSend(long pair, long sequence, int status, CompletionSink sink) {
    // After the first failure the manager flushes, so the other pieces of a chain stay silent.
    if (pair == 0
        || Raw.getInt(pair + Pair.FAILED) != 0
        || sequence < Raw.getLong(pair + Pair.RETIRED)
        || sequence >= Raw.getLongVolatile(pair + Pair.POSTED)) {
      return 0;
    }
    long token = Raw.getLong(Posts.tokenSlot(pair, sequence));
    Raw.putLongRelease(pair + Pair.RETIRED, sequence + 1);
    if (status == 0) {
      sink.sent(token);
    } else {
      Raw.putInt(pair + Pair.FAILED, 1);
      sink.failed(token, Raw.getInt(pair + Pair.NUMBER), statusOf(status));
    }
    return 1;
  }

  private static long pairOf(long queue, long record) {
    return Links.find(
        queue,
        Links.key(
            Raw.getInt(record + Abi.Cr.LOCAL_ID),
            (Raw.getByte(record + Abi.Cr.FLAG) & FLAG_JETTY) != 0));
  }

  private static Status statusOf(int code) {
    return switch (code) {
      case 1, 3 -> Status.LOCAL_OPERATION_ERROR;
      case 2 -> Status.LOCAL_LENGTH_ERROR;
      case 4 -> Status.LOCAL_PROTECTION_ERROR;
      case 5 -> Status.BAD_RESPONSE;
      case 6 -> Status.REMOTE_INVALID_REQUEST;
      case 7 -> Status.REMOTE_OPERATION_ERROR;
      case 8 -> Status.REMOTE_ACCESS_ERROR;
      case 9 -> Status.RETRIES_EXCEEDED;
      case 10 -> Status.RECEIVER_NOT_READY;
      case 11, 14 -> Status.FLUSHED;
      default -> Status.DEVICE_ERROR;
    };
  }
}
