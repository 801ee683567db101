package org.hotverbs.ibverbs;

import java.util.ArrayList;
import java.util.List;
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
import org.hotverbs.spi.QueuePairSpec;

/** Makes and destroys queue pairs, and keeps them in a list that starts at the root record. */
final class QueuePairs {
  private QueuePairs() {}

  static long create(OpenDevice device, long domain, QueuePairSpec spec) {
    Holdings holdings = device.holdings;
    int sendBytes = WorkQueues.bytes(IbvSendWr.SIZEOF, spec.sendDepth(), spec.maxSegments());
    long pair = holdings.allocate(Pair.SEND_QUEUE + sendBytes);
    link(device, pair);
    try {
      Raw.putLong(pair + Pair.DOMAIN, domain);
      long qp = holdings.hold(device.verbs.destroyQp, createQp(device, domain, spec));
      Raw.putLong(pair + Pair.IBV_QP, qp);
      Raw.putLong(pair + Pair.SEND_QUEUE + WorkQueue.TARGET, qp);
      if (spec.sharedReceiveQueue().isEmpty()) {
        long queue =
            holdings.allocate(
                WorkQueues.bytes(IbvRecvWr.SIZEOF, spec.receiveDepth(), spec.maxSegments()));
        Raw.putLong(queue + WorkQueue.TARGET, qp);
        Raw.putLong(pair + Pair.RECEIVE_QUEUE, queue);
      }
      Transitions.initialize(device, pair);
      return pair;
    } catch (RuntimeException e) {
      destroy(device, pair);
      throw e;
    }
  }

  static void destroy(OpenDevice device, long pair) {
    unlink(device, pair);
    device.destroy("ibv_destroy_qp", device.verbs.destroyQp, qp(pair));
    device.holdings.free(Raw.getLong(pair + Pair.RECEIVE_QUEUE));
    device.holdings.free(pair);
  }

  static long qp(long pair) {
    return Raw.getLong(pair + Pair.IBV_QP);
  }

  static int number(long pair) {
    return Raw.getInt(qp(pair) + IbvQp.QP_NUM);
  }

  /** Returns the numbers of the queue pairs that use an {@code ibv_cq} or {@code ibv_srq}. */
  static List<Integer> numbersUsing(OpenDevice device, long queue) {
    List<Integer> numbers = new ArrayList<>();
    for (long pair = Raw.getLong(device.root + Root.FIRST_PAIR);
        pair != 0;
        pair = Raw.getLong(pair + Pair.NEXT)) {
      long qp = qp(pair);
      if (Raw.getLong(qp + IbvQp.SEND_CQ) == queue
          || Raw.getLong(qp + IbvQp.RECV_CQ) == queue
          || Raw.getLong(qp + IbvQp.SRQ) == queue) {
        numbers.add(number(pair));
      }
    }
    return numbers;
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

  private static long createQp(OpenDevice device, long domain, QueuePairSpec spec) {
    try (Scratch init = new Scratch(IbvQpInitAttr.SIZEOF)) {
      boolean shared = spec.sharedReceiveQueue().isPresent();
      describeShape(
          init.address(),
          CompletionQueues.cq(spec.sendCompletionQueue()),
          CompletionQueues.cq(spec.receiveCompletionQueue()),
          spec.sendDepth(),
          shared ? 0 : spec.receiveDepth(),
          spec.maxSegments(),
          spec.inlineBytes());
      if (shared) {
        Raw.putLong(
            init.address() + IbvQpInitAttr.SRQ,
            SharedReceiveQueues.srq(spec.sharedReceiveQueue().getAsLong()));
      }
      long qp = device.verbs.createQp.create(Domains.pd(domain), init.address(), 0);
      if (qp < 0) {
        throw Errno.failure(
            "ibv_create_qp",
            (int) qp,
            "sendDepth="
                + spec.sendDepth()
                + " receiveDepth="
                + spec.receiveDepth()
                + " maxSegments="
                + spec.maxSegments()
                + " inlineBytes="
                + spec.inlineBytes()
                + "; a device may not reach all of its limits at once: ask for less, or raise ulimit -l");
      }
      return qp;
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
