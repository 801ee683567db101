package org.hotverbs.driver.hns;

import org.hotverbs.driver.hns.HccpAbi.QpExtAttrs;
import org.hotverbs.driver.hns.HccpAbi.RaQpAttr;
import org.hotverbs.driver.hns.HccpAbi.TypicalQp;
import org.hotverbs.driver.hns.HccpRecords.Pair;
import org.hotverbs.driver.hns.HccpRecords.Receiver;
import org.hotverbs.driver.hns.HccpRecords.Root;
import org.hotverbs.driver.hns.HccpRecords.Sender;
import org.hotverbs.driver.hns.Records.Side;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.ConnectOptions;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.VerbsEndpoint;
import org.hotverbs.rdma.device.GidAddress;
import org.hotverbs.spi.QueuePairSpec;

/**
 * The life of a queue pair. One of HCCP's serves a single connection, so a halt destroys it and a
 * reset makes another. The number that the application sees is therefore the driver's own.
 */
final class HccpPairs {
  // What HCCL allows.
  static final int MAX_SLOTS = 32_768;
  private static final int MIN_SLOTS = 128;

  // HCCP's own defaults, for which an Ascend's fabric is likely to be lossless.
  private static final int DEFAULT_TRAFFIC_CLASS = 132;
  private static final int DEFAULT_SERVICE_LEVEL = 4;

  private final Cann cann;
  private final CannContext context;
  private final Holdings holdings;
  private final long root;
  private final CallSite destroyQp;

  HccpPairs(Cann cann, CannContext context, Holdings holdings, long root) {
    this.cann = cann;
    this.context = context;
    this.holdings = holdings;
    this.root = root;
    destroyQp = cann.ra().function("RaQpDestroy");
  }

  static int number(long pair) {
    return Raw.getInt(sender(pair) + Side.QUEUE_NUMBER);
  }

  long create(QueuePairSpec spec) {
    int number = Raw.getInt(root + Root.LAST_NUMBER) + 1;
    if (number < 0) {
      throw new RdmaException(
          RdmaException.Kind.EXHAUSTED,
          "all queue pair numbers have been used: bind the device again");
    }
    Raw.putInt(root + Root.LAST_NUMBER, number);
    int receiveSlots = slotsFor(spec.receiveDepth());
    long pair = holdings.allocate(Pair.BYTES);
    try {
      // With 2 MiB pools, the service makes the receive ring no longer than the send ring.
      Raw.putInt(
          pair + Pair.SEND_SLOTS,
          Math.max(receiveSlots, slotsFor(spec.sendDepth() + NpuPath.FREE_SEND_SLOTS)));
      Raw.putLong(pair + Pair.SENDER, holdings.allocate(Sender.BYTES));
      Raw.putLong(pair + Pair.RECEIVER, holdings.allocate(Receiver.EMPTY + receiveSlots));
      Raw.putInt(sender(pair) + Side.QUEUE_NUMBER, number);
      Raw.putInt(receiver(pair) + Side.QUEUE_NUMBER, number);
      Raw.putInt(receiver(pair) + Side.RECEIVES, 1);
      Raw.putInt(receiver(pair) + Receiver.SLOT_MASK, receiveSlots - 1);
      renew(pair);
    } catch (RuntimeException e) {
      free(pair);
      throw e;
    }
    Groups.join(spec.sendCompletionQueue(), sender(pair));
    Groups.join(spec.receiveCompletionQueue(), receiver(pair));
    return pair;
  }

  /** Gives a pair that has none a queue pair of HCCP's. */
  void renew(long pair) {
    stop(pair);
    int sendSlots = Raw.getInt(pair + Pair.SEND_SLOTS);
    int receiveSlots = Raw.getInt(receiver(pair) + Receiver.SLOT_MASK) + 1;
    try (Scratch wanted = new Scratch(QpExtAttrs.BYTES);
        Scratch answer = new Scratch(HccpAbi.QP_ATTR_ROOM)) {
      long at = wanted.address();
      Raw.putInt(at + QpExtAttrs.QP_MODE, Abi.QP_MODE_OP);
      Raw.putInt(at + QpExtAttrs.SEND_CQ_DEPTH, sendSlots);
      Raw.putInt(at + QpExtAttrs.RECV_CQ_DEPTH, receiveSlots);
      Raw.putInt(at + QpExtAttrs.MAX_SEND_WR, sendSlots);
      Raw.putInt(at + QpExtAttrs.MAX_RECV_WR, receiveSlots);
      Raw.putInt(at + QpExtAttrs.MAX_SEND_SGE, 1);
      Raw.putInt(at + QpExtAttrs.MAX_RECV_SGE, 1);
      Raw.putInt(at + QpExtAttrs.QP_TYPE, Abi.QP_TYPE_RC);
      Raw.putInt(at + QpExtAttrs.VERSION, HccpAbi.QP_ATTRS_VERSION);
      cann.control("RaQpCreateWithAttrs", Raw.getLong(root + Root.RDEV), at, answer.address());
      long qp = holdings.hold(destroyQp, Raw.getLong(answer.address()));
      try {
        cann.control("RaGetQpAttr", qp, answer.address(), 0);
      } catch (RuntimeException e) {
        holdings.release(destroyQp, qp);
        throw e;
      }
      Raw.copy(answer.address(), pair + Pair.ATTRIBUTES, RaQpAttr.PATH_MTU);
      Raw.putInt(sender(pair) + Sender.READS_SINCE_FENCE, 0);
      Raw.putInt(receiver(pair) + Receiver.POSTED, 0);
      Raw.putInt(receiver(pair) + Receiver.POLLED, 0);
      setQp(pair, qp);
    }
  }

  VerbsEndpoint endpoint(long pair) {
    long attributes = pair + Pair.ATTRIBUTES;
    return new VerbsEndpoint(
        0,
        Raw.getInt(attributes + RaQpAttr.QPN),
        Raw.getInt(attributes + RaQpAttr.PSN) & 0xffffff,
        GidAddress.fromBytes(Raw.getBytes(attributes + RaQpAttr.GID, GidAddress.BYTES)),
        Raw.getInt(root + Root.MTU),
        NpuPath.MAX_READ_DEPTH);
  }

  void connect(long pair, VerbsEndpoint peer, ConnectOptions options, int serviceLevel) {
    requireReachable(peer, options);
    boolean defaults = options.trafficClass() == 0 && serviceLevel == 0;
    VerbsEndpoint own = endpoint(pair);
    try (Scratch ours = describe(own);
        Scratch theirs = describe(peer)) {
      long at = ours.address();
      Raw.putInt(at + TypicalQp.GID_IDX, Raw.getInt(pair + Pair.ATTRIBUTES + RaQpAttr.GID_IDX));
      Raw.putInt(at + TypicalQp.TC, defaults ? DEFAULT_TRAFFIC_CLASS : options.trafficClass());
      Raw.putInt(at + TypicalQp.SL, defaults ? DEFAULT_SERVICE_LEVEL : serviceLevel);
      Raw.putInt(at + TypicalQp.RETRY_CNT, options.retries());
      Raw.putInt(at + TypicalQp.RETRY_TIME, options.ackTimeout());
      cann.control("RaTypicalQpModify", qpOf(pair), at, theirs.address());
    }
    requireOwnMtu(pair);
    Raw.putInt(
        sender(pair) + Sender.READ_DEPTH,
        Math.min(peer.readDepth(), options.readDepth().orElse(NpuPath.MAX_READ_DEPTH)));
  }

  /** A doorbell is only a task on the stream, and must not ring for a pair that is gone. */
  void awaitDoorbells(long pair) {
    if (qpOf(pair) != 0) {
      CallSite synchronize = cann.acl().function("aclrtSynchronizeStream");
      Cann.check(
          "aclrtSynchronizeStream",
          context.call(() -> synchronize.call(Raw.getLong(root + Root.STREAM))));
    }
  }

  /** HCCP cannot move a pair to the error state, and has no further use for one that it resets. */
  void stop(long pair) {
    long qp = qpOf(pair);
    if (qp == 0) {
      return;
    }
    setQp(pair, 0);
    try {
      pause(qp);
    } finally {
      Cann.check("RaQpDestroy", holdings.release(destroyQp, qp));
    }
  }

  /**
   * A destroy that the service refuses cannot be repeated, as libra frees the handle regardless,
   * and the NIC would go on filling flushed receives. This call can be repeated.
   */
  private void pause(long qp) {
    CallSite modify = cann.ra().function("RaQpBatchModify");
    long rdev = Raw.getLong(root + Root.RDEV);
    try (Scratch list = new Scratch(Long.BYTES)) {
      Raw.putLong(list.address(), qp);
      Cann.check(
          "RaQpBatchModify",
          Cann.patiently(() -> modify.call(rdev, list.address(), 1, HccpAbi.QP_PAUSED)));
    }
  }

  void destroy(long pair) {
    try {
      stop(pair);
    } finally {
      Groups.leave(sender(pair));
      Groups.leave(receiver(pair));
      free(pair);
    }
  }

  private void requireReachable(VerbsEndpoint peer, ConnectOptions options) {
    int mtu = Raw.getInt(root + Root.MTU);
    int wanted = Math.min(peer.mtu(), options.mtu().orElse(mtu));
    if (peer.lid() > 1) {
      throw new IllegalArgumentException(
          "an Ascend reaches only RoCE peers on UDP port 4791: lid=" + peer.lid());
    } else if (wanted != mtu) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "an Ascend always uses its port's MTU; give both ends the same, here with hccn_tool and "
              + Installation.MTU_SETTING
              + ": port="
              + mtu
              + " wanted="
              + wanted);
    } else if (options.rnrRetries() != ConnectOptions.RETRY_FOREVER) {
      throw new RdmaException(
          RdmaException.Kind.UNSUPPORTED,
          "an Ascend repeats a send for ever while the peer has no receive; leave rnrRetries unset: rnrRetries="
              + options.rnrRetries());
    }
  }

  /** With a wrong MTU small messages would cross, and the first long one would fail. */
  private void requireOwnMtu(long pair) {
    try (Scratch answer = new Scratch(HccpAbi.QP_ATTR_ROOM)) {
      cann.control("RaGetQpAttr", qpOf(pair), answer.address(), 0);
      int code = Raw.getInt(answer.address() + RaQpAttr.PATH_MTU);
      if (code != 0 && 128 << code != Raw.getInt(root + Root.MTU)) {
        throw new RdmaException(
            RdmaException.Kind.FAILED,
            "the port's MTU is not the one that the driver has announced: set "
                + Installation.MTU_SETTING
                + "="
                + (128 << code)
                + ", and bind the device again");
      }
    }
  }

  private static Scratch describe(VerbsEndpoint endpoint) {
    Scratch struct = new Scratch(TypicalQp.BYTES);
    Raw.putInt(struct.address() + TypicalQp.QPN, endpoint.queuePair());
    Raw.putInt(struct.address() + TypicalQp.PSN, endpoint.psn());
    Raw.putBytes(struct.address() + TypicalQp.GID, endpoint.gid().toBytes());
    return struct;
  }

  private void free(long pair) {
    holdings.free(sender(pair));
    holdings.free(receiver(pair));
    holdings.free(pair);
  }

  private static int slotsFor(int requests) {
    return Math.max(MIN_SLOTS, Integer.highestOneBit(requests - 1) * 2);
  }

  private static long qpOf(long pair) {
    return Raw.getLong(sender(pair) + Side.CQ);
  }

  private static void setQp(long pair, long qp) {
    Raw.putLong(sender(pair) + Side.CQ, qp);
    Raw.putLong(receiver(pair) + Side.CQ, qp);
  }

  private static long sender(long pair) {
    return Raw.getLong(pair + Pair.SENDER);
  }

  private static long receiver(long pair) {
    return Raw.getLong(pair + Pair.RECEIVER);
  }
}
