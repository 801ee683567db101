package org.hotverbs.ibverbs;

import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ibverbs.Records.WorkQueue;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvRecvWr;
import org.hotverbs.ibverbs.abi.IbvSendWr;
import org.hotverbs.ibverbs.abi.IbvSge;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.spi.Requests;

/**
 * Writes a batch into its queue's own memory as a chain of work requests, and posts it in one call.
 */
final class WorkQueues {
  private static final int STAGED_BYTES = IbvSendWr.SIZEOF + IbvSge.SIZEOF;

  private WorkQueues() {}

  /** Returns the size of a record with room for the largest batch that the queue can take. */
  static int bytes(int requestBytes, int depth, int maxSegments) {
    return WorkQueue.REQUESTS
        + Math.min(depth, Requests.MAX_BATCH) * (requestBytes + maxSegments * IbvSge.SIZEOF);
  }

  /** Writes a work request that has one segment, linked to the next place. */
  static void stageSend(
      long queue,
      int place,
      long token,
      Opcode opcode,
      int flags,
      int immediate,
      long address,
      int length,
      long key,
      long remoteAddress,
      long remoteKey) {
    long wr = stagedRequest(queue, place);
    long sge = wr + IbvSendWr.SIZEOF;
    Raw.putLong(wr + IbvSendWr.WR_ID, token);
    Raw.putLong(wr + IbvSendWr.NEXT, wr + STAGED_BYTES);
    Raw.putLong(wr + IbvSendWr.SG_LIST, sge);
    // Neighbouring fields share a store: the opcode, the immediate data and the lkey come second.
    Raw.putLong(wr + IbvSendWr.NUM_SGE, pair(1, transferOpcode(opcode, flags)));
    Raw.putLong(wr + IbvSendWr.SEND_FLAGS, pair(sendFlags(flags), Integer.reverseBytes(immediate)));
    Raw.putLong(wr + IbvSendWr.WR__RDMA__REMOTE_ADDR, remoteAddress);
    Raw.putInt(wr + IbvSendWr.WR__RDMA__RKEY, (int) remoteKey);
    Raw.putLong(sge + IbvSge.ADDR, address);
    Raw.putLong(sge + IbvSge.LENGTH, pair(length, (int) key));
  }

  static int postStaged(CallSite post, long queue, int count) {
    Raw.putLong(stagedRequest(queue, count - 1) + IbvSendWr.NEXT, 0);
    return submit("ibv_post_send", post, queue, count, IbvSendWr.NEXT);
  }

  private static long stagedRequest(long queue, int place) {
    return queue + WorkQueue.REQUESTS + (long) place * STAGED_BYTES;
  }

  private static long pair(int first, int second) {
    return Integer.toUnsignedLong(first) | (long) second << Integer.SIZE;
  }

  static int postSends(CallSite post, long queue, Requests requests) {
    int count = requests.size();
    long wr = queue + WorkQueue.REQUESTS;
    for (int i = 0; i < count; i++) {
      long next = putSend(wr, requests, i);
      Raw.putLong(wr + IbvSendWr.NEXT, i + 1 < count ? next : 0);
      wr = next;
    }
    return submit("ibv_post_send", post, queue, count, IbvSendWr.NEXT);
  }

  /** Writes all but the link to the next request, and returns where that can go. */
  private static long putSend(long wr, Requests requests, int i) {
    Raw.putLong(wr + IbvSendWr.WR_ID, requests.token(i));
    Raw.putLong(wr + IbvSendWr.SG_LIST, wr + IbvSendWr.SIZEOF);
    Raw.putInt(wr + IbvSendWr.NUM_SGE, requests.segments(i));
    Raw.putInt(wr + IbvSendWr.SEND_FLAGS, sendFlags(requests.flags(i)));
    Raw.putInt(wr + IbvSendWr.OPCODE, putOperation(wr, requests, i));
    return putSegments(wr + IbvSendWr.SIZEOF, requests, i);
  }

  static int postReceives(String call, CallSite post, long queue, Requests requests) {
    int count = requests.size();
    long wr = queue + WorkQueue.REQUESTS;
    for (int i = 0; i < count; i++) {
      long next = putSegments(wr + IbvRecvWr.SIZEOF, requests, i);
      Raw.putLong(wr + IbvRecvWr.WR_ID, requests.token(i));
      Raw.putLong(wr + IbvRecvWr.NEXT, i + 1 < count ? next : 0);
      Raw.putLong(wr + IbvRecvWr.SG_LIST, wr + IbvRecvWr.SIZEOF);
      Raw.putInt(wr + IbvRecvWr.NUM_SGE, requests.segments(i));
      wr = next;
    }
    return submit(call, post, queue, count, IbvRecvWr.NEXT);
  }

  /** Returns the address after the last segment. */
  private static long putSegments(long first, Requests requests, int request) {
    int count = requests.segments(request);
    if (count == 1) { // Entering a loop costs as much as one round of it.
      putSegment(first, requests, request, 0);
    } else if (count == 0) {
      // Whatever the count, irdma reads the first entry of a list, and erdma even that of a null
      // one.
      Raw.putLong(first + IbvSge.ADDR, 0);
      Raw.putLong(first + IbvSge.LENGTH, 0);
      return first + IbvSge.SIZEOF;
    } else {
      for (int i = 0; i < count; i++) {
        putSegment(first + (long) i * IbvSge.SIZEOF, requests, request, i);
      }
    }
    return first + (long) count * IbvSge.SIZEOF;
  }

  private static void putSegment(long sge, Requests requests, int request, int segment) {
    Raw.putLong(sge + IbvSge.ADDR, requests.segmentAddress(request, segment));
    Raw.putInt(sge + IbvSge.LENGTH, requests.segmentLength(request, segment));
    Raw.putInt(sge + IbvSge.LKEY, (int) requests.segmentKey(request, segment));
  }

  private static int sendFlags(int flags) {
    return ((flags & SendBatch.SIGNALLED) != 0 ? Ibv.SEND_SIGNALED : 0)
        | ((flags & SendBatch.FENCED) != 0 ? Ibv.SEND_FENCE : 0)
        | ((flags & SendBatch.INLINE) != 0 ? Ibv.SEND_INLINE : 0);
  }

  /** Writes the fields that depend on the operation, and returns its verbs opcode. */
  private static int putOperation(long wr, Requests requests, int i) {
    Opcode opcode = requests.opcode(i);
    if (opcode == Opcode.COMPARE_AND_SWAP || opcode == Opcode.FETCH_AND_ADD) {
      boolean swap = opcode == Opcode.COMPARE_AND_SWAP;
      Raw.putLong(wr + IbvSendWr.WR__ATOMIC__REMOTE_ADDR, requests.remoteAddress(i));
      Raw.putLong(
          wr + IbvSendWr.WR__ATOMIC__COMPARE_ADD,
          swap ? requests.expected(i) : requests.operand(i));
      Raw.putLong(wr + IbvSendWr.WR__ATOMIC__SWAP, swap ? requests.operand(i) : 0);
      Raw.putInt(wr + IbvSendWr.WR__ATOMIC__RKEY, (int) requests.remoteKey(i));
      return swap ? Ibv.WR_ATOMIC_CMP_AND_SWP : Ibv.WR_ATOMIC_FETCH_AND_ADD;
    }
    boolean immediate = (requests.flags(i) & SendBatch.IMMEDIATE) != 0;
    Raw.putInt(
        wr + IbvSendWr.IMM_DATA, immediate ? Integer.reverseBytes((int) requests.operand(i)) : 0);
    Raw.putLong(wr + IbvSendWr.WR__RDMA__REMOTE_ADDR, requests.remoteAddress(i));
    Raw.putInt(wr + IbvSendWr.WR__RDMA__RKEY, (int) requests.remoteKey(i));
    return transferOpcode(opcode, requests.flags(i));
  }

  /** Returns the verbs opcode of a send, a write or a read. */
  private static int transferOpcode(Opcode opcode, int flags) {
    boolean immediate = (flags & SendBatch.IMMEDIATE) != 0;
    if (opcode == Opcode.SEND) {
      return immediate ? Ibv.WR_SEND_WITH_IMM : Ibv.WR_SEND;
    } else if (opcode == Opcode.READ) {
      return Ibv.WR_RDMA_READ;
    }
    return immediate ? Ibv.WR_RDMA_WRITE_WITH_IMM : Ibv.WR_RDMA_WRITE;
  }

  private static int submit(String call, CallSite post, long queue, int count, int nextOffset) {
    if (count == 0) {
      return 0;
    }
    long first = queue + WorkQueue.REQUESTS;
    int errno =
        (int)
            post.call(Raw.getLong(queue + WorkQueue.TARGET), first, queue + WorkQueue.BAD_REQUEST);
    if (errno == 0) {
      return count;
    }
    long bad = Raw.getLong(queue + WorkQueue.BAD_REQUEST);
    Raw.putLong(queue + WorkQueue.BAD_REQUEST, 0);
    int accepted = 0;
    for (long wr = first; wr != bad && wr != 0; wr = Raw.getLong(wr + nextOffset)) {
      accepted++;
    }
    // With no request to blame, the doorbell failed.
    boolean broken = accepted == count || (accepted == 0 && Math.abs(errno) != Errno.ENOMEM);
    if (broken) {
      throw Errno.failure(call, errno);
    }
    return accepted;
  }
}
