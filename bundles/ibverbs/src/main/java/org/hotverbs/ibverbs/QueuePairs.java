package org.hotverbs.ibverbs;

import java.util.stream.LongStream;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.ibverbs.Records.Pair;
import org.hotverbs.ibverbs.Records.Root;
import org.hotverbs.ibverbs.Records.WorkQueue;
import org.hotverbs.ibverbs.abi.Ibv;
import org.hotverbs.ibverbs.abi.IbvQp;
import org.hotverbs.ibverbs.abi.IbvQpInitAttr;
import org.hotverbs.ibverbs.abi.IbvRecvWr;
import org.hotverbs.ibverbs.abi.IbvSendWr;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.spi.QueuePairSpec;

/** Makes and destroys queue pairs, and keeps them in a list that starts at the root record. */
final class QueuePairs {
  private QueuePairs() {}

  static long create(OpenDevice device, long domain, QueuePairSpec spec) {
    Holdings holdings = device.holdings;
    int sendBytes = WorkQueues.bytes(IbvSendWr.SIZEOF, spec.sendDepth(), spec.maxSegments());
    int shapeOffset = Pair.SEND_QUEUE + sendBytes;
    long pair = holdings.allocate(shapeOffset + IbvQpInitAttr.SIZEOF);
    link(device, pair);
    try {
      Raw.putLong(pair + Pair.DOMAIN, domain);
      Raw.putInt(pair + Pair.SHAPE_OFFSET, shapeOffset);
      describeShape(pair + shapeOffset, spec);
      if (spec.sharedReceiveQueue().isEmpty()) {
        Raw.putLong(
            pair + Pair.RECEIVE_QUEUE,
            holdings.allocate(
                WorkQueues.bytes(IbvRecvWr.SIZEOF, spec.receiveDepth(), spec.maxSegments())));
      }
      createQp(device, pair);
      Transitions.initialize(device, pair);
      return pair;
    } catch (RuntimeException e) {
      destroy(device, pair);
      throw e;
    }
  }

  /**
   * Gives a pair a new {@code ibv_qp}, for a device that cannot reuse one. The first stays, so that
   * the device gives its number, by which the manager knows the pair, to no other.
   */
  static void replace(OpenDevice device, long pair) {
    if (Raw.getInt(pair + Pair.SHAPE_OFFSET) == 0) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "the device cannot reset a queue pair, and an older driver made this one; close it and create another");
    }
    long old = qp(pair);
    createQp(device, pair);
    boolean first = Raw.getLong(pair + Pair.FIRST_QP) == 0;
    if (first) {
      Raw.putLong(pair + Pair.FIRST_QP, old);
      device.leaveVersion1();
    }
    // Only a shared queue's completions are told apart by their number.
    if (sharesReceives(pair)) {
      Raw.putByte(device.root + Root.RENUMBERED, 1);
      device.numbers.refresh(device);
    }
    if (!first) {
      device.destroy("ibv_destroy_qp", device.verbs.destroyQp, old);
    }
  }

  static void destroy(OpenDevice device, long pair) {
    unlink(device, pair);
    long first = Raw.getLong(pair + Pair.FIRST_QP);
    if (first != 0) {
      device.numbers.refresh(device);
      device.destroy("ibv_destroy_qp", device.verbs.destroyQp, first);
    }
    device.destroy("ibv_destroy_qp", device.verbs.destroyQp, qp(pair));
    device.holdings.free(Raw.getLong(pair + Pair.RECEIVE_QUEUE));
    device.holdings.free(pair);
  }

  static long qp(long pair) {
    return Raw.getLong(pair + Pair.IBV_QP);
  }

  static boolean sharesReceives(long pair) {
    return Raw.getLong(pair + Pair.RECEIVE_QUEUE) == 0;
  }

  /** Returns the number by which the manager knows a pair, which never changes. */
  static int number(long pair) {
    long first = Raw.getLong(pair + Pair.FIRST_QP);
    return first == 0 ? wireNumber(pair) : Raw.getInt(first + IbvQp.QP_NUM);
  }

  /** Returns the number to which the peer sends. */
  static int wireNumber(long pair) {
    return Raw.getInt(qp(pair) + IbvQp.QP_NUM);
  }

  static LongStream all(OpenDevice device) {
    return LongStream.iterate(
        Raw.getLong(device.root + Root.FIRST_PAIR),
        pair -> pair != 0,
        pair -> Raw.getLong(pair + Pair.NEXT));
  }

  /**
   * Returns the numbers of the pairs that use an {@code ibv_qp}, {@code ibv_cq} or {@code ibv_srq}.
   */
  static int[] numbersUsing(OpenDevice device, long queue) {
    return all(device).filter(pair -> uses(qp(pair), queue)).mapToInt(QueuePairs::number).toArray();
  }

  private static boolean uses(long qp, long queue) {
    return qp == queue
        || Raw.getLong(qp + IbvQp.SEND_CQ) == queue
        || Raw.getLong(qp + IbvQp.RECV_CQ) == queue
        || Raw.getLong(qp + IbvQp.SRQ) == queue;
  }

  /** Fills a zeroed {@link IbvQpInitAttr} for a reliable connection. */
  static void describeShape(
      long init,
      long sendCq,
      long receiveCq,
      int sendDepth,
      int receiveDepth,
      int segments,
      int inlineBytes) {
    Raw.putLong(init + IbvQpInitAttr.SEND_CQ, sendCq);
    Raw.putLong(init + IbvQpInitAttr.RECV_CQ, receiveCq);
    Raw.putInt(init + IbvQpInitAttr.CAP__MAX_SEND_WR, sendDepth);
    Raw.putInt(init + IbvQpInitAttr.CAP__MAX_RECV_WR, receiveDepth);
    Raw.putInt(init + IbvQpInitAttr.CAP__MAX_SEND_SGE, segments);
    Raw.putInt(init + IbvQpInitAttr.CAP__MAX_RECV_SGE, receiveDepth == 0 ? 0 : segments);
    Raw.putInt(init + IbvQpInitAttr.CAP__MAX_INLINE_DATA, inlineBytes);
    Raw.putInt(init + IbvQpInitAttr.QP_TYPE, Ibv.QPT_RC);
  }

  private static void describeShape(long init, QueuePairSpec spec) {
    long srq =
        spec.sharedReceiveQueue().isPresent()
            ? SharedReceiveQueues.srq(spec.sharedReceiveQueue().getAsLong())
            : 0;
    describeShape(
        init,
        CompletionQueues.cq(spec.sendCompletionQueue()),
        CompletionQueues.cq(spec.receiveCompletionQueue()),
        spec.sendDepth(),
        srq != 0 ? 0 : spec.receiveDepth(),
        spec.maxSegments(),
        spec.inlineBytes());
    Raw.putLong(init + IbvQpInitAttr.SRQ, srq);
  }

  /** Makes an {@code ibv_qp} of the pair's shape, and aims the pair's posts at it. */
  private static void createQp(OpenDevice device, long pair) {
    long shape = pair + Raw.getInt(pair + Pair.SHAPE_OFFSET);
    long qp;
    // A copy, because the provider writes back what it has rounded the sizes to.
    try (Scratch init = new Scratch(IbvQpInitAttr.SIZEOF)) {
      Raw.copy(shape, init.address(), IbvQpInitAttr.SIZEOF);
      qp =
          device.verbs.createQp.create(
              Domains.pd(Raw.getLong(pair + Pair.DOMAIN)), init.address(), 0);
    }
    if (qp < 0) {
      throw Errno.failure(
          "ibv_create_qp",
          (int) qp,
          "sendDepth="
              + Raw.getInt(shape + IbvQpInitAttr.CAP__MAX_SEND_WR)
              + " receiveDepth="
              + Raw.getInt(shape + IbvQpInitAttr.CAP__MAX_RECV_WR)
              + " maxSegments="
              + Raw.getInt(shape + IbvQpInitAttr.CAP__MAX_SEND_SGE)
              + " inlineBytes="
              + Raw.getInt(shape + IbvQpInitAttr.CAP__MAX_INLINE_DATA)
              + Memlock.advice((int) qp)
              + "; a device may not reach all of its limits at once: ask for less");
    }
    Raw.putLong(pair + Pair.IBV_QP, device.holdings.hold(device.verbs.destroyQp, qp));
    Raw.putLong(pair + Pair.SEND_QUEUE + WorkQueue.TARGET, qp);
    if (!sharesReceives(pair)) {
      Raw.putLong(Raw.getLong(pair + Pair.RECEIVE_QUEUE) + WorkQueue.TARGET, qp);
    }
  }

  private static void link(OpenDevice device, long pair) {
    long next = Raw.getLong(device.root + Root.FIRST_PAIR);
    Raw.putLong(pair + Pair.NEXT, next);
    if (next != 0) {
      Raw.putLong(next + Pair.PREVIOUS, pair);
    }
    Raw.putLong(device.root + Root.FIRST_PAIR, pair);
  }

  private static void unlink(OpenDevice device, long pair) {
    long previous = Raw.getLong(pair + Pair.PREVIOUS);
    long next = Raw.getLong(pair + Pair.NEXT);
    Raw.putLong(previous == 0 ? device.root + Root.FIRST_PAIR : previous + Pair.NEXT, next);
    if (next != 0) {
      Raw.putLong(next + Pair.PREVIOUS, previous);
    }
  }
}
