package org.hotverbs.driver.soft;

import static org.hotverbs.driver.soft.Words.load;
import static org.hotverbs.driver.soft.Words.store;

import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.spi.Requests;

/**
 * Send and receive queues: the posting thread fills them without a lock, and the engine empties
 * them.
 */
final class WorkRings {
  private WorkRings() {}

  static long createSend(Holdings holdings, int depth, int segments, int inlineBytes) {
    return Ring.create(
        holdings, depth, Work.SEND_SEGMENTS + Math.max(segments * Work.SEGMENT_BYTES, inlineBytes));
  }

  static long createReceive(Holdings holdings, int depth, int segments) {
    return Ring.create(holdings, depth, receiveBytes(segments));
  }

  static int receiveBytes(int segments) {
    return Work.RECEIVE_SEGMENTS + segments * Work.SEGMENT_BYTES;
  }

  static void postSends(long qp, Requests requests) {
    long ring = load(qp, Qp.SEND_RING);
    long tail = Ring.tail(ring);
    long sequence = load(qp, Qp.POSTED_SEQUENCE);
    int mtu = (int) load(qp, Qp.MTU);
    for (int i = 0; i < requests.size(); i++) {
      long work = Ring.slot(ring, tail + i);
      store(work, Work.TOKEN, requests.token(i));
      store(work, Work.LENGTH, requests.length(i));
      store(work, Work.OPCODE, requests.opcode(i).ordinal());
      store(work, Work.FLAGS, requests.flags(i));
      store(work, Work.FIRST_SEQUENCE, sequence);
      sequence += Psn.packets(requests.length(i), mtu);
      store(work, Work.END_SEQUENCE, sequence);
      store(work, Work.REMOTE_ADDRESS, requests.remoteAddress(i));
      store(work, Work.REMOTE_KEY, requests.remoteKey(i));
      store(work, Work.OPERAND, requests.operand(i));
      store(work, Work.EXPECTED, requests.expected(i));
      if ((requests.flags(i) & SendBatch.INLINE) != 0) {
        copyData(requests, i, work + Work.SEND_SEGMENTS);
      } else {
        copySegments(requests, i, work + Work.SEND_SEGMENTS);
      }
    }
    store(qp, Qp.POSTED_SEQUENCE, sequence);
    Ring.publish(ring, tail + requests.size());
  }

  static void postReceives(long ring, Requests requests) {
    long tail = Ring.tail(ring);
    for (int i = 0; i < requests.size(); i++) {
      long work = Ring.slot(ring, tail + i);
      store(work, Work.TOKEN, requests.token(i));
      store(work, Work.LENGTH, requests.length(i));
      copySegments(requests, i, work + Work.RECEIVE_SEGMENTS);
    }
    Ring.publish(ring, tail + requests.size());
  }

  /** Makes a queue pair hold its oldest receive; returns false if none is posted. */
  static boolean takeReceive(long qp) {
    long ring = load(qp, Qp.RECEIVE_RING);
    if (Ring.isEmpty(ring)) {
      return false;
    }
    long head = Ring.head(ring);
    Raw.copy(Ring.slot(ring, head), qp + Qp.RECEIVE, Ring.stride(ring));
    Ring.consume(ring, head + 1);
    store(qp, Qp.HOLDS_RECEIVE, 1);
    return true;
  }

  private static void copySegments(Requests requests, int request, long to) {
    for (int i = 0; i < requests.segments(request); i++) {
      long segment = to + (long) i * Work.SEGMENT_BYTES;
      store(segment, Work.SEGMENT_ADDRESS, requests.segmentAddress(request, i));
      store(segment, Work.SEGMENT_LENGTH, requests.segmentLength(request, i));
      store(segment, Work.SEGMENT_KEY, requests.segmentKey(request, i));
    }
  }

  private static void copyData(Requests requests, int request, long to) {
    long at = to;
    for (int i = 0; i < requests.segments(request); i++) {
      Raw.copy(requests.segmentAddress(request, i), at, requests.segmentLength(request, i));
      at += requests.segmentLength(request, i);
    }
  }
}
