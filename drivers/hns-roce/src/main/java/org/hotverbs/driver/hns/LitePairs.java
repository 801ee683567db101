package org.hotverbs.driver.hns;

import org.hotverbs.driver.hns.Records.Context;
import org.hotverbs.driver.hns.Records.Pair;
import org.hotverbs.driver.hns.Records.Side;
import org.hotverbs.ffi.CallSite;
import org.hotverbs.ffi.Errno;
import org.hotverbs.ffi.Holdings;
import org.hotverbs.ffi.Raw;
import org.hotverbs.ffi.Scratch;
import org.hotverbs.rdma.RdmaException;
import org.hotverbs.rdma.ascend.AscendControlPlane;
import org.hotverbs.rdma.ascend.NpuLayout;
import org.hotverbs.rdma.ascend.QueueLayout;
import org.hotverbs.rdma.ascend.QueueLayout.Span;
import org.hotverbs.spi.QueuePairSpec;
import org.jspecify.annotations.Nullable;

/**
 * Attaches rdma_lite to the control plane's queue pairs. Each gets two completion queues of its own
 * that die with it, since the library writes to freed memory if one outlives a pair and gets
 * another.
 */
final class LitePairs {
  private static final int NO_POOL = -1;

  private final Lite lite;
  private final Holdings holdings;
  private final NpuLayout npu;

  LitePairs(Lite lite, Holdings holdings, NpuLayout npu) {
    this.lite = lite;
    this.holdings = holdings;
    this.npu = npu;
  }

  /** Takes over a queue pair of the control plane's, which is closed if that fails. */
  long attach(long context, AscendControlPlane.Queue queue, QueuePairSpec spec) {
    long ticket = holdings.keep(queue);
    long pair = holdings.allocate(Pair.BYTES);
    Raw.putLong(pair + Pair.QUEUE_TICKET, ticket);
    Raw.putLong(pair + Pair.CONTEXT, context);
    Raw.putInt(pair + Pair.POOL_INDEX, NO_POOL);
    try {
      QueueLayout layout = Layouts.check(npu, queue.layout(), spec);
      requireFreeNumber(context, layout.number());
      Raw.putInt(pair + Pair.NUMBER, layout.number());
      Raw.putInt(pair + Pair.DOORBELL_INDEX, layout.doorbellIndex());
      QueueLayout.Pool pool = Layouts.usesPools(npu) ? layout.pool() : null;
      if (pool != null) {
        mapPool(pair, pool);
      }
      addSide(pair, Pair.SEND_SIDE, layout.sendCompletions(), pool, spec.sendDepth());
      addSide(pair, Pair.RECEIVE_SIDE, layout.receiveCompletions(), pool, spec.receiveDepth());
      createQp(pair, layout, pool, spec.sendDepth());
    } catch (RuntimeException e) {
      destroy(pair);
      throw e;
    }
    Groups.join(spec.sendCompletionQueue(), Raw.getLong(pair + Pair.SEND_SIDE));
    Groups.join(spec.receiveCompletionQueue(), Raw.getLong(pair + Pair.RECEIVE_SIDE));
    Raw.putLong(pair + Pair.NEXT_IN_CONTEXT, Raw.getLong(context + Context.FIRST_PAIR));
    Raw.putLong(context + Context.FIRST_PAIR, pair);
    return pair;
  }

  AscendControlPlane.Queue queueOf(long pair) {
    return holdings.kept(Raw.getLong(pair + Pair.QUEUE_TICKET), AscendControlPlane.Queue.class);
  }

  void setServiceLevel(long pair, int level) {
    check("set_qp_sl", lite.setQpSl.call(Raw.getLong(pair + Pair.QP), level));
  }

  void reset(long pair) {
    CallSite clean = lite.function("clean_qp");
    long qp = Raw.getLong(pair + Pair.QP);
    queueOf(pair).reset();
    check("clean_qp", clean.call(qp));
    // From release 9.0.0 a failed completion sets this public field to ERR, and no call clears it.
    Raw.putInt(qp + Abi.Qp.QP_STATE, 0);
  }

  /** Releases whatever of a pair exists, newest first. */
  void destroy(long pair) {
    unlink(pair);
    holdings.release(lite.destroyQp, Raw.getLong(pair + Pair.QP));
    for (int field : new int[] {Pair.RECEIVE_SIDE, Pair.SEND_SIDE}) {
      long side = Raw.getLong(pair + field);
      if (side != 0) {
        Groups.leave(side);
        holdings.release(lite.destroyCq, Raw.getLong(side + Side.CQ));
        holdings.free(side);
      }
    }
    if (Raw.getInt(pair + Pair.POOL_INDEX) != NO_POOL) {
      holdings.release(
          lite.function("deinit_mem_pool"), liteContext(pair), Raw.getInt(pair + Pair.POOL_INDEX));
    }
    holdings.discard(Raw.getLong(pair + Pair.QUEUE_TICKET));
    holdings.free(pair);
  }

  /** A number that lands on another's place in the library's table would silently replace it. */
  private void requireFreeNumber(long context, int number) {
    for (long other = Raw.getLong(context + Context.FIRST_PAIR);
        other != 0;
        other = Raw.getLong(other + Pair.NEXT_IN_CONTEXT)) {
      Layouts.require(
          (Raw.getInt(other + Pair.NUMBER) - number) % npu.queuePairs() != 0,
          "another queue pair has this number",
          number);
    }
  }

  private static void unlink(long pair) {
    for (long link = Raw.getLong(pair + Pair.CONTEXT) + Context.FIRST_PAIR;
        Raw.getLong(link) != 0;
        link = Raw.getLong(link) + Pair.NEXT_IN_CONTEXT) {
      if (Raw.getLong(link) == pair) {
        Raw.putLong(link, Raw.getLong(pair + Pair.NEXT_IN_CONTEXT));
        return;
      }
    }
  }

  private void mapPool(long pair, QueueLayout.Pool pool) {
    CallSite unmap = lite.function("deinit_mem_pool");
    try (Scratch attributes = new Scratch(Abi.DeviceMemAttr.BYTES)) {
      long at = attributes.address();
      Raw.putLong(at + Abi.DeviceMemAttr.VA, pool.span().address());
      Raw.putInt(at + Abi.DeviceMemAttr.MEM_SIZE, pool.span().length());
      Raw.putInt(at + Abi.DeviceMemAttr.MEM_IDX, pool.index());
      check("init_mem_pool", lite.function("init_mem_pool").call(liteContext(pair), at));
    }
    holdings.hold(unmap, liteContext(pair), pool.index());
    Raw.putInt(pair + Pair.POOL_INDEX, pool.index());
  }

  private void addSide(
      long pair,
      int field,
      QueueLayout.CompletionRing ring,
      QueueLayout.@Nullable Pool pool,
      int depth) {
    long side = holdings.allocate(Side.bytes(depth));
    Raw.putLong(pair + field, side);
    Raw.putInt(side + Side.QUEUE_NUMBER, Raw.getInt(pair + Pair.NUMBER));
    Raw.putInt(side + Side.RECEIVES, field == Pair.RECEIVE_SIDE ? 1 : 0);
    try (Scratch attributes = new Scratch(Abi.CqAttr.BYTES)) {
      long at = attributes.address();
      Raw.putInt(at + Abi.DeviceCqAttr.DEPTH, ring.entries());
      Raw.putInt(at + Abi.DeviceCqAttr.FLAGS, Abi.CQ_FLAG_RECORD_DOORBELL);
      Raw.putInt(at + Abi.DeviceCqAttr.CQE_SIZE, ring.entryBytes());
      Raw.putInt(at + Abi.DeviceCqAttr.CQN, ring.number());
      putSpan(at + Abi.DeviceCqAttr.CQ_BUF, ring.ring(), pool);
      putSpan(at + Abi.DeviceCqAttr.SWDB_BUF, ring.doorbell(), pool);
      Raw.putInt(at + Abi.CqAttr.MEM_IDX, pool == null ? 0 : pool.index());
      Raw.putLong(
          side + Side.CQ,
          holdings.hold(
              lite.destroyCq, created("create_cq", lite.createCq.call(liteContext(pair), at))));
    }
  }

  private void createQp(
      long pair, QueueLayout layout, QueueLayout.@Nullable Pool pool, int sendDepth) {
    try (Scratch attributes = new Scratch(Abi.QpAttr.BYTES)) {
      long at = attributes.address();
      Raw.putInt(at + Abi.DeviceQpAttr.QP_INFO, layout.doorbellIndex());
      Raw.putInt(at + Abi.DeviceQpAttr.QPN, layout.number());
      putSpan(at + Abi.DeviceQpAttr.QP_BUF, layout.buffer(), pool);
      putRing(at + Abi.DeviceQpAttr.SQ, layout.send(), pool);
      // The manager needs its whole depth, even from a control plane that gave no spare slots.
      Raw.putInt(
          at + Abi.DeviceQpAttr.SQ + Abi.DeviceWqe.MAX_POST,
          Math.min(
              layout.send().maxOutstanding(),
              Math.max(sendDepth, layout.send().slots() - NpuPath.FREE_SEND_SLOTS)));
      putRing(at + Abi.DeviceQpAttr.RQ, layout.receive(), pool);
      Raw.putLong(
          at + Abi.QpAttr.SEND_CQ, Raw.getLong(Raw.getLong(pair + Pair.SEND_SIDE) + Side.CQ));
      Raw.putLong(
          at + Abi.QpAttr.RECV_CQ, Raw.getLong(Raw.getLong(pair + Pair.RECEIVE_SIDE) + Side.CQ));
      Raw.putInt(at + Abi.QpAttr.QP_TYPE, Abi.QP_TYPE_RC);
      Raw.putInt(at + Abi.QpAttr.QP_MODE, Abi.QP_MODE_OP);
      Raw.putInt(at + Abi.QpAttr.MEM_IDX, pool == null ? 0 : pool.index());
      Raw.putLong(
          pair + Pair.QP,
          holdings.hold(
              lite.destroyQp, created("create_qp", lite.createQp.call(liteContext(pair), at))));
    }
  }

  private static void putRing(long at, QueueLayout.WorkRing ring, QueueLayout.@Nullable Pool pool) {
    Raw.putInt(at + Abi.DeviceWqe.MAX_POST, ring.maxOutstanding());
    Raw.putInt(at + Abi.DeviceWqe.MAX_GS, ring.maxSegments());
    Raw.putInt(at + Abi.DeviceWqe.WQE_CNT, ring.slots());
    Raw.putInt(at + Abi.DeviceWqe.WQE_SHIFT, Integer.numberOfTrailingZeros(ring.slotBytes()));
    Raw.putInt(at + Abi.DeviceWqe.OFFSET, ring.offset());
    Raw.putInt(at + Abi.DeviceWqe.WRID_LEN, ring.slots() * Long.BYTES);
    Raw.putInt(at + Abi.DeviceWqe.SHIFT, Integer.numberOfTrailingZeros(ring.slots()));
    putSpan(at + Abi.DeviceWqe.DB_BUF, ring.doorbell(), pool);
  }

  /** A pool takes a slice back only if the slice carries the pool's own address. */
  private static void putSpan(long at, Span span, QueueLayout.@Nullable Pool pool) {
    Raw.putLong(at + Abi.DeviceBuf.VA, pool == null ? span.address() : pool.span().address());
    Raw.putInt(at + Abi.DeviceBuf.LEN, span.length());
  }

  private static long liteContext(long pair) {
    return Raw.getLong(Raw.getLong(pair + Pair.CONTEXT) + Context.LITE);
  }

  static long created(String function, long pointer) {
    if (pointer == 0) {
      throw new RdmaException(
          RdmaException.Kind.FAILED,
          "rdma_lite_" + function + " failed; it gives no reason, but CANN's log may");
    }
    return pointer;
  }

  static void check(String function, long result) {
    if ((int) result != 0) {
      throw Errno.failure("rdma_lite_" + function, (int) result);
    }
  }
}
