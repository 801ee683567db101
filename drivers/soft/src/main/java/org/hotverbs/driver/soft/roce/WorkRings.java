package org.hotverbs.driver.soft.roce;

import static org.hotverbs.driver.soft.state.Words.load;
import static org.hotverbs.driver.soft.state.Words.store;

import org.hotverbs.driver.soft.packet.Psn;
import org.hotverbs.driver.soft.state.Qp;
import org.hotverbs.driver.soft.state.Ring;
import org.hotverbs.driver.soft.state.Work;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.rdma.Opcode;
import org.hotverbs.rdma.SendBatch;
import org.hotverbs.spi.Requests;

/**
 * Send and receive queues: the posting thread fills them without a lock, and the engine empties
 * them.
 */
public final class WorkRings {
  private WorkRings() {}

  static long createSend(Holdings holdings, int depth, int segments, int inlineBytes) {
    return Ring.create(
        holdings, depth, Work.SEND_SEGMENTS + Math.max(segments * Work.SEGMENT_BYTES, inlineBytes));
  }

  public static long createReceive(Holdings holdings, int depth, int segments) {
    return Ring.create(holdings, depth, receiveBytes(segments));
  }

  static int receiveBytes(int segments) {
    return Work.RECEIVE_SEGMENTS + segments * Work.SEGMENT_BYTES;
  }

  /** Writes requests behind the ring's tail, where the engine does not look yet. */
  public static void stageSends(long qp, Requests requests) {
    for (int i = 0; i < requests.size(); i++) {
      long work =
          beginSend(
              qp, i, requests.token(i), requests.opcode(i), requests.flags(i), requests.length(i));
      setRemote(work, requests.remoteAddress(i), requests.remoteKey(i), requests.operand(i));
      store(work, Work.EXPECTED, requests.expected(i));
      if ((requests.flags(i) & SendBatch.INLINE) != 0) {
        copyData(requests, i, work + Work.SEND_SEGMENTS);
      } else {
        copySegments(requests, i, work + Work.SEND_SEGMENTS);
      }
    }
  }

  /** Starts the request that lies {@code place} slots behind the tail, and returns its slot. */
  public static long beginSend(
      long qp, int place, long token, Opcode opcode, int flags, int length) {
    long ring = load(qp, Qp.SEND_RING);
    long work = Ring.slot(ring, Ring.ownTail(ring) + place);
    long sequence = sequenceAt(qp, ring, place);
    store(work, Work.TOKEN, token);
    store(work, Work.LENGTH, length);
    store(work, Work.OPCODE, opcode.ordinal());
    store(work, Work.FLAGS, flags);
    store(work, Work.FIRST_SEQUENCE, sequence);
    store(work, Work.END_SEQUENCE, sequence + Psn.packets(length, (int) load(qp, Qp.MTU)));
    return work;
  }

  public static void setRemote(long work, long address, long key, long operand) {
    store(work, Work.REMOTE_ADDRESS, address);
    store(work, Work.REMOTE_KEY, key);
    store(work, Work.OPERAND, operand);
  }

  public static void setOnlySegment(long work, int flags, long address, int length, long key) {
    if ((flags & SendBatch.INLINE) != 0) {
      Raw.copy(address, work + Work.SEND_SEGMENTS, length);
    } else {
      setSegment(work + Work.SEND_SEGMENTS, address, length, key);
    }
  }

  public static void publishSends(long qp, int count) {
    long ring = load(qp, Qp.SEND_RING);
    store(qp, Qp.POSTED_SEQUENCE, sequenceAt(qp, ring, count));
    Ring.publish(ring, Ring.ownTail(ring) + count);
  }

  private static long sequenceAt(long qp, long ring, int place) {
    return place == 0
        ? load(qp, Qp.POSTED_SEQUENCE)
        : load(Ring.slot(ring, Ring.ownTail(ring) + place - 1), Work.END_SEQUENCE);
  }

  public static void postReceives(long ring, Requests requests) {
    long tail = Ring.ownTail(ring);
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
      setSegment(
          to + (long) i * Work.SEGMENT_BYTES,
          requests.segmentAddress(request, i),
          requests.segmentLength(request, i),
          requests.segmentKey(request, i));
    }
  }

  private static void setSegment(long segment, long address, int length, long key) {
    store(segment, Work.SEGMENT_ADDRESS, address);
    store(segment, Work.SEGMENT_LENGTH, length);
    store(segment, Work.SEGMENT_KEY, key);
  }

  private static void copyData(Requests requests, int request, long to) {
    long at = to;
    for (int i = 0; i < requests.segments(request); i++) {
      Raw.copy(requests.segmentAddress(request, i), at, requests.segmentLength(request, i));
      at += requests.segmentLength(request, i);
    }
  }
}
