package org.hotverbs.driver.urma;

import org.hotverbs.driver.urma.Records.Pair;
import org.hotverbs.driver.urma.Records.Receiver;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.spi.Requests;

/**
 * Turns requests into work requests. It counts their slots itself, so that the library never takes
 * half a chain.
 */
final class Posts {
  private static final int WRITE = 0x00;
  private static final int WRITE_IMM = 0x01;
  private static final int READ = 0x10;
  private static final int CAS = 0x20;
  private static final int FADD = 0x22;
  private static final int SEND = 0x40;
  private static final int SEND_IMM = 0x41;
  private static final int PLACE_RELAXED = 1;
  private static final int PLACE_STRONG = 2;
  private static final int COMPLETE_IN_ORDER = 1 << 2;
  private static final int FENCE = 1 << 3;
  private static final int COMPLETE = 1 << 5;
  private static final int INLINE = 1 << 6;
  // In a queue pair's buffer, each work request is followed by its remote SGE and its local ones.
  private static final int REMOTE_SGE = Abi.JfsWr.BYTES;
  private static final int LOCAL_SGES = REMOTE_SGE + Abi.Sge.BYTES;

  private final Urma urma;
  private final int pieceBytes;

  Posts(Urma urma, int pieceBytes) {
    this.urma = urma;
    this.pieceBytes = pieceBytes;
  }

  static int stride(int segments) {
    return LOCAL_SGES + segments * Abi.Sge.BYTES;
  }

  static long tokenSlot(long pair, long sequence) {
    return Raw.getLong(pair + Pair.TOKENS) + sequence % Raw.getInt(pair + Pair.DEPTH) * Long.BYTES;
  }

  int send(long pair, Requests requests) {
    boolean jetty = Pairs.isJetty(pair);
    long sender = Raw.getLong(pair + Pair.SENDER);
    long peer = Raw.getLong(pair + Pair.TARGET);
    // The library would follow the null pointer.
    if (sender == 0 || (jetty && peer == 0)) {
      throw new RdmaException(RdmaException.Kind.WRONG_STATE, "the jetty is not bound");
    }
    long first = Raw.getLong(pair + Pair.REQUESTS);
    int stride = stride(Raw.getInt(pair + Pair.SEGMENTS));
    long sequence = Raw.getLong(pair + Pair.POSTED);
    long end =
        Math.min(
            sequence + Raw.getInt(pair + Pair.BATCH),
            Raw.getLongVolatile(pair + Pair.RETIRED) + Raw.getInt(pair + Pair.DEPTH));
    long work = first;
    int request = 0;
    for (; request < requests.size(); request++) {
      int length = requests.length(request);
      int pieces =
          length <= pieceBytes || requests.opcode(request) == Opcode.SEND
              ? 1
              : (length - 1) / pieceBytes + 1;
      if (sequence + pieces > end) {
        break;
      }
      for (int piece = 0; piece < pieces; piece++, sequence++, work += stride) {
        fill(work, requests, request, piece, pieces);
        Raw.putLong(work + Abi.JfsWr.TJETTY, jetty ? peer : requests.destination(request));
        Raw.putLong(work + Abi.JfsWr.USER_CTX, sequence);
        Raw.putLong(work + Abi.JfsWr.NEXT, work + stride);
        Raw.putLong(tokenSlot(pair, sequence), requests.token(request));
      }
    }
    if (request > 0) {
      Raw.putLong(work - stride + Abi.JfsWr.NEXT, 0);
      Raw.putLongRelease(pair + Pair.POSTED, sequence);
      Urma.check(
          jetty ? "post_jetty_send_wr" : "post_jfs_wr",
          (jetty ? urma.postJettySendWr : urma.postJfsWr).call(sender, first, pair + Pair.BAD));
    }
    return request;
  }

  int receive(long receiver, Requests requests) {
    long jfr = Raw.getLong(receiver + Receiver.JFR);
    if (jfr == 0) {
      throw new RdmaException(RdmaException.Kind.WRONG_STATE, "the jfr was deleted");
    }
    int count = Math.min(requests.size(), Raw.getInt(receiver + Receiver.BATCH));
    long first = Raw.getLong(receiver + Receiver.REQUESTS);
    long stride =
        Receivers.REQUEST_BYTES + (long) Raw.getInt(receiver + Receiver.SEGMENTS) * Abi.Sge.BYTES;
    for (int request = 0; request < count; request++) {
      long work = first + request * stride;
      long sges = work + Receivers.REQUEST_BYTES;
      putList(
          work + Abi.JfrWr.SRC,
          sges,
          putLocal(sges, requests, request, 0, requests.length(request)));
      Raw.putLong(work + Abi.JfrWr.USER_CTX, requests.token(request));
      Raw.putLong(work + Abi.JfrWr.NEXT, request == count - 1 ? 0 : work + stride);
    }
    if (count > 0) {
      Urma.check("post_jfr_wr", urma.postJfrWr.call(jfr, first, receiver + Receiver.BAD));
    }
    return count;
  }

  private void fill(long work, Requests requests, int request, int piece, int pieces) {
    boolean last = piece == pieces - 1;
    int offset = piece * pieceBytes;
    int length = last ? requests.length(request) - offset : pieceBytes;
    int flags = requests.flags(request);
    boolean immediate = last && (flags & SendBatch.IMMEDIATE) != 0;
    long data = immediate ? Integer.toUnsignedLong((int) requests.operand(request)) : 0;
    long local = work + LOCAL_SGES;
    long remote = work + REMOTE_SGE;
    Opcode opcode = requests.opcode(request);
    Raw.clear(work, Abi.JfsWr.BYTES);
    int segments = putLocal(local, requests, request, offset, length);
    if (opcode != Opcode.SEND) {
      putSge(remote, requests.remoteAddress(request) + offset, length, requests.remoteKey(request));
    }
    int code;
    if (opcode == Opcode.SEND) {
      code = immediate ? SEND_IMM : SEND;
      putList(work + Abi.JfsWr.SEND_SRC, local, segments);
      Raw.putLong(work + Abi.JfsWr.SEND_IMM_DATA, data);
    } else if (opcode == Opcode.WRITE) {
      code = immediate ? WRITE_IMM : WRITE;
      putList(work + Abi.JfsWr.RW_SRC, local, segments);
      putList(work + Abi.JfsWr.RW_DST, remote, 1);
      Raw.putLong(work + Abi.JfsWr.RW_NOTIFY_DATA, data);
    } else if (opcode == Opcode.READ) {
      code = READ;
      putList(work + Abi.JfsWr.RW_SRC, remote, 1);
      putList(work + Abi.JfsWr.RW_DST, local, segments);
    } else if (opcode == Opcode.COMPARE_AND_SWAP) {
      code = CAS;
      Raw.putLong(work + Abi.JfsWr.CAS_DST, remote);
      Raw.putLong(work + Abi.JfsWr.CAS_SRC, local);
      Raw.putLong(work + Abi.JfsWr.CAS_CMP_DATA, requests.expected(request));
      Raw.putLong(work + Abi.JfsWr.CAS_SWAP_DATA, requests.operand(request));
    } else {
      code = FADD;
      Raw.putLong(work + Abi.JfsWr.FAA_DST, remote);
      Raw.putLong(work + Abi.JfsWr.FAA_SRC, local);
      Raw.putLong(work + Abi.JfsWr.FAA_OPERAND, requests.operand(request));
    }
    Raw.putInt(work + Abi.JfsWr.OPCODE, code);
    // A chain always asks for its completion: only that frees its slots, which the manager does not
    // count.
    boolean completes = last && (pieces > 1 || (flags & SendBatch.SIGNALLED) != 0);
    Raw.putInt(
        work + Abi.JfsWr.FLAG,
        (last || piece == 0 ? PLACE_STRONG : PLACE_RELAXED)
            | COMPLETE_IN_ORDER
            | (completes ? COMPLETE : 0)
            | ((flags & SendBatch.FENCED) != 0 ? FENCE : 0)
            | ((flags & SendBatch.INLINE) != 0 ? INLINE : 0));
  }

  /** Writes the SGEs for a part of a request's bytes, and returns their number. */
  private static int putLocal(long sges, Requests requests, int request, int offset, int length) {
    int count = 0;
    int skip = offset;
    int left = length;
    for (int segment = 0; left > 0; segment++) {
      int size = requests.segmentLength(request, segment);
      int taken = Math.min(size - skip, left);
      if (taken > 0) {
        putSge(
            sges + (long) count++ * Abi.Sge.BYTES,
            requests.segmentAddress(request, segment) + skip,
            taken,
            requests.segmentKey(request, segment));
        left -= taken;
      }
      skip = Math.max(0, skip - size);
    }
    return count;
  }

  private static void putSge(long sge, long address, int length, long segment) {
    Raw.putLong(sge + Abi.Sge.ADDR, address);
    Raw.putInt(sge + Abi.Sge.LEN, length);
    Raw.putLong(sge + Abi.Sge.TSEG, segment);
  }

  private static void putList(long list, long sges, int count) {
    Raw.putLong(list + Abi.Sg.SGE, sges);
    Raw.putInt(list + Abi.Sg.NUM_SGE, count);
  }
}
